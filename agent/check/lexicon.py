"""Word lists. They hold general vocabulary, and nothing from any set of questions."""

from agent.evidence.stop_words import _ENGLISH_FRAMING, _OTHER_FRAMING


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Forms that no stemmer joins, and everyday words that askers and documents use for each other.
KINDRED_WORDS = [
    group.split()
    for group in [
        "\n    allow permit permitted entitled eligible",
        " allowance budget; annual annually year yearly",
        " approve approval\n    authorise authorize sign",
        " author write wrote written writer",
        " become became",
        " begin began begun start\n    commence",
        " big large largest biggest larger bigger size",
        " born birth birthday birthplace",
        " boss\n    manager supervisor",
        " break broke broken",
        " bring brought",
        " build built construct",
        " buy bought purchase acquire",
        " car\n    vehicle",
        " ceo chief",
        " child children kid",
        " choose chose chosen select",
        " city town",
        " come came",
        "\n    company firm business",
        " cost price fee charge expensive cheap cheaper",
        " country nation\n    nationality",
        " customer client",
        " delay late",
        " draw drew drawn",
        " drive drove driven",
        " eat ate",
        " fast\n    faster speed",
        " fly flew flown flight",
        " headquarters hq head",
        " hurt injure injury",
        " day daily",
        " deadline due",
        " die died death dead",
        " employee staff\n    worker personnel people person headcount",
        " end finish",
        " fall fell",
        " fight fought",
        " film movie",
        " founded founder establish\n    create",
        " grow grew grown growth increase rise rose",
        " hold held",
        " holiday vacation leave pto",
        " hotel\n    accommodation lodging",
        " hour hourly",
        " ill illness sick sickness",
        " keep kept retain retention",
        " lead\n    led leader",
        " limit cap maximum",
        " lose lost loss",
        " man men",
        " meal food",
        " maternity paternity parental",
        " meet met",
        " month monthly",
        "\n    pay paid payment salary wage",
        " phone telephone",
        " receive earn",
        " reduce decrease",
        "\n    refund reimburse reimbursement",
        " remote remotely home wfh",
        " require requirement mandatory",
        " rule policy",
        "\n    run ran",
        " sell sold sale",
        " send sent",
        " sing sang sung singer",
        " speak spoke spoken",
        " spend spent",
        " teach\n    taught",
        " think thought believe",
        " travel trip",
        " week weekly",
        " win won winner",
        " woman women\n    ",
    ]
]

# A capital that opens a sentence or a label may or may not mark a name. These are no names, and
# nor are their inflected forms.
_ENGLISH_EVERYDAY = _words("""
    ability absence accept access accident account accuracy act action activity add address admin
    advance advice afterwards age agenda aid aim air alcohol alert alone amount analysis animal
    annual apart appeal apply approach approval area arrival aside assume attach audience audit
    author average avoid award back background backup bad baggage balance bank base basic basis
    battery benefit best better beyond big bill birth blood board body bonus book bottom box brand
    break breakfast bring budget bug build business buy cancel capacity capital car card care career
    cargo carry carryover case cash catch category cause caution caveat cell change chapter charge
    check child choice choose city claim class clause clean clear click climate close code coffee
    cold colour color come comment commit common company complete concept conduct confirm consent
    consider consult contact context continue contract contrast control copy core cost count country
    course court cover coverage create credit crew criteria culture currency custom cycle daily
    damage danger data database date day deadline deal death debt default delay delete delivery
    demand dental departure deposit depth design desk despite device diet dinner direct disease
    discount domestic door dose double download draft dress drive driver drug duty earlier early
    east easy economy edit effect effort email emergency employee employer enable end energy engine
    enough ensure enter entry error estimate event exam excess expect expense expiry export extra
    factor failure family fare fast fault feature fee feedback fewer field figure fill final finance
    fire first fix flight floor focus follow food force form formal format former free freight
    frequency fuel full fund future gas gear general genre gift glass global goal gold good grade
    gross ground group growth guest guide half hand handbook hardware head headcount headquarters
    health heat heavy height help high highlight hire history hold holiday home host hotel hour
    house human ice idea impact import incident income index industry input inside install
    insurance interest internal internet inventory invoice iron issue job join keep labour labor
    land language laptop large last late later latter launch law layout lead leave legal length
    level licence license life lifetime light likewise limit line link load loan local lock log
    login long loss low luggage lunch machine mail major manager manual margin market material
    maximum maybe meal measure media medical medium member membership memory menu message method
    mileage minimum minor mode model modern money month motor move music national native nature near
    net network new next night noise normal north notice number object offer office oil old online
    open order origin outcome outlook output outside overtime overview oxygen owner package paper
    parent part partner party pass password past patient pay payroll peak penalty people percent
    perhaps period permit person personal personnel pet phase phone physical place plan plant
    plastic plus policy post power practice premium prepare present press pressure price primary
    print prior priority privacy private probation problem procedure process product profit program
    progress project proof property public purchase purpose put quality quarter quick quota rail
    rain range rank rate raw reach real reason recall receipt recent record recovery refund region
    register regular release remember remote remove renewal rent repair replace reply report request
    research reserve reset response rest restart return revenue review reward right risk road role
    rollback room round route rule run safety salary sale salt sample save scale schedule school
    science scope score screen sea season seat second secure select sell send senior server service
    set setup severity share shift ship shop sick side sign simple single site size sleep slow small
    social software soil sometimes soon sound south space spare special speed spend staff stage
    standard start status stay steam steel step stock stop storage store strategy strength structure
    student study style subject submit subtotal success sugar summer supplier supply support survey
    switch system table takeaway target task tax taxi team tech temperature term test theme theory
    ticket tier time timeline tip title today tomorrow tool top track trade traffic train transfer
    transport travel trial trip trust try turn unit update upgrade upload uptime urgent usage user
    valid value vendor venue verdict verify version video view visit volume vote wait warranty waste
    water weather web website week weekend weight well west wind window winter wireless work
    workflow world write year yesterday young zone
""")
_OTHER_EVERYDAY = _words("""
    anfrage anspruch antrag arbeit betrag dauer ende euro fall frist geld grund höhe jahr kosten
    kunde mitarbeiter monat ort person preis prozent regel stunde summe tag teil uhr urlaub woche
    zahl zeit ziel
    всего год затем итак компания кроме например отпуск работник сотрудник срок стоимость сумма цена
""")
ENGLISH_EVERYDAY_WORDS = _ENGLISH_EVERYDAY.union(_ENGLISH_FRAMING, *KINDRED_WORDS)
OTHER_EVERYDAY_WORDS = _OTHER_EVERYDAY | _OTHER_FRAMING
