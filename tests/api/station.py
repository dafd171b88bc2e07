"""The documents of a made-up research station, and a question that they answer."""

QUESTION = "How many days of leave do station staff get?"
ANSWER = "Station staff get 31 days of leave each year."
DOCUMENTS = {
    "handbook.md": f"# Handbook\n\n## Leave\n\n{ANSWER}\n",
    "plant/generator.md": "# Generator\n\nThe diesel generator is serviced every 400 hours.\n",
    "plant/50% off #1?.md": "# Stores\n\nThe 🐧 stores open at dawn.\n",
}
