"""What a visitor does on the page, at either size."""

from playwright.sync_api import expect


def ask(page, question):
    box = page.get_by_placeholder("Ask about the documents")
    box.fill(question)
    box.press("Enter")
    expect(page.locator(".question").last).to_have_text(question)


def press(page, label):
    page.get_by_role("button", name=label).first.click()


def is_phone(page):
    return page.viewport_size["width"] < 768


def open_sidebar(page):
    if is_phone(page):
        page.get_by_test_id("stExpandSidebarButton").click()


def go_to(page, view):
    open_sidebar(page)
    page.get_by_role("link", name=view).click()
