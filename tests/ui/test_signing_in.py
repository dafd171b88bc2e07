"""Signing in through a real OpenID Connect provider, in Chromium."""

import os

import pytest

from tests.processes import Api
from tests.ui.web_page import WebPage

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def company(service, tmp_path_factory):
    from oidc_provider_mock import User, run_server_in_thread

    rules = tmp_path_factory.mktemp("rules") / "access.toml"
    rules.write_text('default = "deny"\n[[rule]]\npaths = ["*"]\nreaders = ["crew"]')
    people = [
        User(sub="pat", claims={"email": "pat@example.com", "groups": ["crew"]}),
        User(sub="sam", claims={"email": "sam@example.com"}),
    ]
    os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
    with run_server_in_thread(user_claims=people) as idp:
        settings = service.settings.replace(
            oidc_issuer=f"http://localhost:{idp.server_port}",
            oidc_audience=["another", "citeloop-page"],
            oidc_client_id="citeloop-page",
            oidc_client_secret="page-secret",
            oidc_scopes="openid email",
            access_rules=rules,
        )
        with Api(settings) as api, WebPage(settings.replace(url=api.url)) as web_page:
            yield web_page.url


def sign_in(page, subject):
    page.get_by_role("link", name="Sign in with your company account").click()
    page.get_by_role("button", name=subject, exact=True).click()
    page.get_by_role("button", name="Sign out").wait_for()


def test_each_person_signs_in_and_sees_their_own_documents(browser, company):
    from playwright.sync_api import expect

    url = company
    with browser.new_context() as visitor:
        visitor.route("https://**", lambda route: route.abort())  # The provider's style sheet.
        page, other_tab = visitor.new_page(), visitor.new_page()
        page.goto(url)
        sign_in(page, "pat")
        page.goto(f"{url}/documents")
        expect(page.locator("div.document").first).to_be_visible()

        other_tab.goto(url)
        other_tab.get_by_role("button", name="Sign out").click()
        expect(page.locator("div.document")).to_have_count(0)
        sign_in(page, "sam")
        page.goto(f"{url}/documents")
        expect(page.get_by_text("No documents here")).to_be_visible()


def test_a_sign_in_that_another_browser_began_is_refused(browser, company):
    url = company
    with browser.new_context() as visitor:
        page = visitor.new_page()
        page.goto(url)

        assert page.goto(f"{url}/sign-in/callback?code=theirs&state=theirs").status == 401
