"""The fiction that the page's tests ask about."""

LEAVE = "Full-time staff get 27 days of annual leave."
LEAVE_QUESTION = "How many days of annual leave do full-time staff get?"
# The images lie on the page's own server, where the content policy would not stop them.
HOSTILE = (
    "<img src='/pixel-a.png' onerror='document.title=1'> <b>bold</b> **bold** "
    "![pixel](/pixel-b.png) $5 or $x^2$ :red[red] :smile: &amp;"
)
HOSTILE_NAME = "<i>$a$ **b** ![c](d).txt"
LOCKER = f"The locker label reads {HOSTILE}"

DOCUMENTS = {
    "handbook.md": f"# Handbook\n\n## Leave 🌴\n\n{LEAVE}\n\n## Hours\n\nThe week has 36 hours.\n",
    "log.txt": "\n".join(f"On day {day} the mast was inspected." for day in range(40))
    + "\nThe log ends here.",
    "empty.txt": "",
    HOSTILE_NAME: LOCKER,
}
WEB_RESULT = {
    "title": "Tides",
    "url": "https://tides.example/quillmoor",
    "content": "High tide at Quillmoor is at noon.",
}
