"""Words that say nothing of a subject. They are general, and from no set of questions."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They say nothing alone, and they tell the languages apart.
FUNCTION_WORDS = {
    "en": _words("""
        a about above across after again against all along already also although always am among
        an and another any anybody anyone anything are aren around as at be because been before
        being below besides between both but by can cannot could couldn d did didn do does doesn
        doing don done down due during e each eg either else etc even ever every everyone
        everything except few for found from further g had hadn has hasn have haven having he hence
        her here hers herself him himself his how however i ie if in instead into is isn it its
        itself just least less ll m many may me meanwhile might mine more moreover most much must my
        myself neither never nevertheless no nobody none nor not nothing now of off often on once
        only onto or other others otherwise our ours out over own per quite rather re really s same
        several shall she should shouldn since so some someone something still such t than that the
        their theirs them themselves then there therefore these they this those though through
        throughout thus to too toward towards under unless unlike until up upon us ve versus very
        via vs was wasn we were weren what whatever when whenever where whereas whether which while
        who whoever whom whose why will with within without would wouldn yes yet you your yours
    """),
    "de": _words("""
        ab aber alle allem allen aller alles als also am an andere anderen auch auf aus außer
        außerdem bei beide beiden beim bereits bin bis bzw da dabei dafür daher damit danach dann
        darf das dass davon dazu dem den denen denn der deren des dessen dich die dies diese diesem
        diesen dieser dieses dir doch dort du durch dürfen ein eine einem einen einer eines einige
        er es etwa etwas für gab gegen gibt habe haben hat hatte hatten hier ich ihm ihn ihnen ihr
        ihre ihrem ihren ihrer ihres im in ins ist ja je jede jedem jeden jeder jedes jedoch kann
        kannst kein keine keinen keiner können konnte konnten man mehr mein meine mich mir mit muss
        müssen nach neben nein nicht nichts nie noch nur ob oder ohne pro schon sehr sein seine
        seinem seinen seiner seines seit sich sie sind so soll sollte sondern sowie sowohl über um
        und uns unser unsere unter viel viele vielen vom von vor während wann war waren warum was
        wegen weil welche welchem welchen welcher welches wem wen wenn wer werden weshalb wessen wie
        wieso wieviel wieviele wir wird wo wodurch wofür woher wohin womit woraus worauf worden
        worin worum wovon wozu wurde wurden würde zu zudem zum zur zwischen
    """),
    "ru": _words("""
        а без более бы был была были было быть в вам вас ваш ваших весь во вот все всего всех вы где
        да для до его ее её если есть еще ещё же за зачем здесь и из или им их к каждый как какая
        какие каким каких каков какова каково каковы какого какое какой каком какую кем ко когда
        кого кому которая которые который которых кто куда ли либо между меня мне могу может можно
        мы на над нас не него нее нет ни них но о об оба обе однако он она они оно от по под после
        почему при про с свой своей своих себя сколько со так также то того тоже только том у уже
        чем чему через что чтобы эта эти этих это этого этой этом этот я является
    """),
    # French, Spanish, Italian, Portuguese and Dutch: enough to know that a text is not English.
    "other": _words("""
        al au aux avec ce cette che combien comme comment como con cual cuál cuando cuándo cuántos
        da dans de del della des di do dos du een el elle em en es est et het hoe hoeveel il je la
        las le les los mais más não niet nous o os où par para pas per por pour qual quale quand
        quando quanti quantos que qué quel quelle quels qui quién se ses son sono sont su sur um uma
        un una une van voor vous wat y zijn à è é
    """),
}

# They speak of the answer or its sources, or set a task, and not of the subject.
FRAMING_WORDS = _words("""
    according actually additionally altogether answer approximately article ask available based
    brief briefly bullet call cite combined compare comparison concern contain content context
    correct cover current currently describe detail differ difference different discuss doc
    document documentation entry evidence exact exactly example excerpt explain fact file finally
    find folder following furthermore gave get give given go got happen important include
    indeed indicate information item key kind know known let like list look made main make match
    number amount mean mention name need note occur overall overview page passage please point
    provide question read refer regarding relate relevant respectively result roughly said say
    search section see short shorter show similar similarity simply sort source specific
    specifically specify state sum summarise summarize summary take tell text thing together told
    took topic total type use want way whole word
    abschnitt angabe antwort beispiel bezeichnet bitte datei dokument ergebnis frage fasse gemäß
    genannt heißt information insgesamt laut lautet name nennen quelle seite unterlagen unterschied
    vergleich zusammen zusammenfassung
    документ документах вопрос итого источник кратко называется ответ согласно составляет сравни
    страница файл
""")

CHINESE_FUNCTION_WORDS = _words("""
    为什么 是不是 有没有 什么时候 什么 多少 哪些 哪个 哪里 哪种 怎么 怎样 如何 何时 是否 可以 没有
    我们 你们 他们 它们 这个 那个 这些 那些 一个 一种 以及 因为 所以 但是 而且 或者 还是 如果 其中
    根据 答案 问题 文档 文件 资料 显示 提到 总结 概括 比较 相关 信息
    总共 一共 合计 的 了 是 在 和 与 或 有 被
    把 将 从 对 为 于 也 都 而 及 之 其 这 那 该 我 你 您 他 她 它 谁 哪 几 吗 呢 吧 个 不 请 就
""")

SMALL_TALK = """
    hello hi hey greetings good morning afternoon evening day night luck thanks thank welcome bye
    goodbye sorry apologies apologise afraid unfortunately pleasure glad happy sure certainly course
    ok okay great nice fine well wonderful lovely hope help helpful assist assistant assistance feel
    free try anytime time care understood understand problem worries today meet hear ready able
    citeloop ai citation quote clarify rephrase narrow context knowledge base collection library
    upload index web interested mind think lot bit cheers awesome perfect cool chat talk back
    check contact recommend suggest share add one enough thought dig deeper elaborate expand decline
    incomplete partial complete cut truncated limited exhaustive remaining rest
    gefunden darüber
    hallo guten tag morgen abend danke dank gern gerne geschehen tschüss leider helfen helfe heute
    geht gut привет здравствуйте добрый день утро вечер спасибо пожалуйста извините рад рада помочь
    дела сегодня bonjour salut merci aider puis hola gracias ayudar ayudarte puedo ciao olá
    中 好 谢谢 客气 再见 抱歉 帮助 帮 能 需要 高兴 今天 问
"""

# Words about the form of the answer.
STYLE_WORDS = """
    shorter shorten longer simpler simplify rephrase reword rewrite repeat translate concise briefly
    sentence sentences paragraph line lines bullet bullets table format plain english german russian
    chinese french spanish formal elaborate expand continue put turn outline gist times appear
    one two three kürzer einfacher короче проще 简短 一点
"""
