"""Fictional passages, each with questions that it answers and near ones that it does not.

Model-written and model-labelled. The questions are worded as people ask, where public sets copy
the passage's words.
"""

# The passage, a true answer, the questions that it answers, and those that it does not.
PASSAGES = [
    (
        "Full-time employees receive 26 days of paid leave each year. Requests are approved by "
        "the line manager.",
        "Employees get 26 days of paid leave a year.",
        [
            "How much vacation do I get?",
            "What's the holiday allowance?",
            "how many days off do staff get lol",
        ],
        [
            "How many sick days do employees get?",
            "How long is parental leave?",
            "What is the notice period for employees?",
        ],
    ),
    (
        "Our Pacific office is in Sydney, the largest city in Australia. It opened in 2021.",
        "The Pacific office is in Sydney, Australia's largest city.",
        ["Where is our Pacific branch based?", "Which city hosts the Pacific team?"],
        [
            "What is the capital of Australia?",
            "Where is the Atlantic office?",
            "Who runs the Pacific office?",
        ],
    ),
    (
        "Hotels are reimbursed up to €140 per night. The meal allowance is €45 a day.",
        "Hotels are covered up to €140 a night.",
        [
            "What's the most I can spend on accommodation?",
            "How much will the firm pay for a room?",
            "What is the hotel cap, roughly?",
        ],
        ["What is the parking fee?", "How much are taxis reimbursed?", "Which hotels may we book?"],
    ),
    (
        "Revenue in 2022 was 4,380,000 euros. The contract does not specify a renewal date.",
        "Revenue was 4,380,000 euros in 2022.",
        ["What was our turnover in 2022?", "How much did we sell in 2022, boss?"],
        [
            "What was the revenue in 2019?",
            "What was the profit in 2022?",
            "What were the costs in 2022?",
        ],
    ),
    (
        "Part: TS-410 | Name: Tide sensor | Price: 249.50 | Stock: 37",
        "The tide sensor costs 249.50.",
        [
            "How much is the tide sensor?",
            "What does a TS-410 cost?",
            "How expensive is the tide sensor these days?",
        ],
        [
            "How heavy is the tide sensor?",
            "How much does the wind sensor cost?",
            "Who makes the tide sensor?",
        ],
    ),
    (
        "Either party may terminate this Agreement on 60 days' written notice. Fees are not "
        "refundable.",
        "Either party can end the agreement with 60 days' written notice.",
        [
            "How do we get out of the contract?",
            "What is the notice period?",
            "How early must we tell them that we're cancelling?",
        ],
        [
            "When does the agreement start?",
            "How long is the term of the agreement?",
            "What is the penalty for late payment?",
        ],
    ),
    (
        "The Supplier shall indemnify the Customer against third-party intellectual property "
        "claims.",
        "The Supplier indemnifies the Customer against IP claims.",
        [
            "Who indemnifies whom?",
            "Who covers us if someone sues over patents?",
            "Who bears the IP risk?",
        ],
        [
            "What is the supplier's liability cap?",
            "Who owns the intellectual property?",
            "Who insures the customer's premises?",
        ],
    ),
    (
        "Give 5 ml of the syrup every eight hours. Keep the bottle in the fridge.",
        "The dose is 5 ml every eight hours.",
        [
            "What is the dose?",
            "How much should I give my kid?",
            "What's the recommended dosage of the syrup?",
        ],
        [
            "What are the side effects of the syrup?",
            "How much does the syrup cost?",
            "How big is the bottle?",
        ],
    ),
    (
        "Fathers are entitled to two weeks of paternity leave on full pay.",
        "Fathers get two weeks of paternity leave.",
        [
            "How long can new dads take off?",
            "How much paternity leave is there?",
            "What leave do fathers get?",
        ],
        [
            "How long is maternity leave?",
            "How much bereavement leave is there?",
            "Who approves paternity leave?",
        ],
    ),
    (
        "The night shift ends at 5 am. Staff must sign out at the gate.",
        "The night shift finishes at 5 am.",
        ["When does the night shift finish?", "What time do night workers knock off?"],
        [
            "When does the night shift start?",
            "When does the day shift end?",
            "What is the pay for the night shift?",
        ],
    ),
    (
        "Ingrid Valtorp was born in Tromsø in 1981. She joined the company in 2009.",
        "Ingrid Valtorp joined the company in 2009.",
        ["When was Valtorp hired?", "Since when has Ingrid worked here?"],
        [
            "When did Ingrid Valtorp leave the company?",
            "When was the company founded?",
            "What is Ingrid Valtorp's salary?",
        ],
    ),
    (
        "Staff may book business class on flights longer than 8 hours. All other flights must "
        "be economy.",
        "Business class is allowed on flights of more than 8 hours.",
        [
            "When can I fly business?",
            "What are the rules on cabin class?",
            "When do I get the comfy seats on a plane?",
        ],
        [
            "When can I travel first class by train?",
            "Which airline must we use?",
            "How much luggage may I take on flights?",
        ],
    ),
    (
        "Backups run nightly and are retained for 35 days. Restores are requested through the "
        "service desk.",
        "Backups are kept for 35 days.",
        [
            "How long do we keep backups?",
            "What's the backup retention period?",
            "How far back can we recover data?",
        ],
        [
            "How long are audit logs kept?",
            "Where are backups stored?",
            "How long does a restore take?",
        ],
    ),
    (
        "This Agreement is governed by the laws of Scotland. Notices go to the registered office.",
        "Scots law governs the agreement.",
        [
            "Which law applies?",
            "What's the governing law of this thing?",
            "Under which legal system does the contract fall?",
        ],
        [
            "Where is the supplier based?",
            "Who signed the agreement?",
            "In which language is the agreement written?",
        ],
    ),
    (
        "The employee pays for parking. The employer provides a travel card.",
        "The employee pays for parking.",
        ["Who pays for parking?", "Who foots the bill for the car park?"],
        ["How much is parking?", "Who pays for fuel?", "Where can employees park?"],
    ),
    (
        "Questions about claims go to travel@brindlewick.example. Claims must be submitted "
        "within 2 weeks.",
        "Claims are due within two weeks.",
        ["What's the deadline for expenses?", "How long do I have to file a claim?"],
        ["How soon are claims paid out?", "What is the largest claim allowed?"],
    ),
    (
        "Invoice INV-2291 was issued on 4 March for £8,200.",
        "Invoice INV-2291 is for £8,200.",
        ["How much is invoice INV-2291?", "What did they bill us on INV-2291?"],
        [
            "How much is invoice INV-3005?",
            "Has invoice INV-2291 been paid?",
            "Who issued invoice INV-2291?",
        ],
    ),
    (
        "The pump delivers 40 litres a minute. It must be serviced every spring.",
        "The pump moves 40 litres a minute.",
        ["What is the pump's flow rate?", "How much water can the pump shift?"],
        ["How heavy is the pump?", "How loud is the pump?", "How much power does the pump use?"],
    ),
]
