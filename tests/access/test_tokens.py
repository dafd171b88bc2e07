"""Bearer tokens of the company's identity provider."""

import contextlib
import time

import pytest

from citeloop import Client, ConfigurationError, NotFoundError, UnauthorizedError, UnavailableError
from tests.access.conftest import SECRET_PATH
from tests.api.servers import ThreadedApi
from tests.standins import call, cite
from tests.standins.identity import Issuer, new_key


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture
def sign_in(firm, issuer):
    with contextlib.ExitStack() as stack:

        def start(**changes):
            api = stack.enter_context(
                ThreadedApi(firm.settings.replace(**issuer.settings(), **changes))
            )
            return lambda token: Client(api.url, token, retry_for=0)

        yield start


def may_read(client):
    return bool(client.documents(SECRET_PATH).items)


@pytest.mark.parametrize(
    ("claims", "is_insider"),
    [
        ({"email": "pat@example.COM"}, True),
        ({"email": "sam@example.com", "groups": ["finance"]}, True),
        ({"email": "sam@example.com", "groups": "finance"}, True),
        ({"email": "sam@example.com", "groups": ["sales"]}, False),
        ({"email": "pat@example.com", "email_verified": False}, False),
    ],
)
def test_the_rules_go_by_a_persons_name_and_groups(sign_in, issuer, claims, is_insider):
    person = sign_in()(issuer.token(**claims))

    assert may_read(person) is is_insider
    assert (person.me().kind, "finance" in person.me().groups) == ("person", is_insider)


def test_other_claims_can_give_the_name_and_the_groups(sign_in, issuer):
    client = sign_in(oidc_name_claim="upn", oidc_groups_claim="realm.roles")
    me = client(issuer.token(upn="kim", realm={"roles": ["office"]})).me()

    assert (me.name, me.groups, me.admin) == ("kim", ["office"], True)


def test_a_workers_run_has_the_tokens_groups_and_user_grants_nothing(sign_in, issuer, firm):
    client = sign_in()
    firm.model.play(
        [call("file_read", path=SECRET_PATH), cite("The salary is one quokkasum", "quokka")]
    )
    asked = [
        client(issuer.token(**claims)).ask("What is the salary?", user="pat@example.com")
        for claims in ({"sub": "1", "groups": ["finance"]}, {"sub": "2"})
    ]

    assert [query.result.outcome for query in asked] == ["answered", "declined"]
    assert asked[0].user == "pat@example.com"
    # A job stays its person's under a new address, and is not that of a key with their name.
    assert client(issuer.token(sub="2", email="new@example.com")).job(asked[1]) == asked[1]
    with pytest.raises(NotFoundError):
        client(issuer.token(sub="3", email="2")).job(asked[1])
    assert client(issuer.token(sub="insider")).queries().items == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": time.time() - 60}, "expired"),
        ({"exp": None}, "lacks"),
        ({"aud": "another-service"}, "audience"),
        ({"iss": "https://elsewhere.example.com"}, "issuer"),
        ({"algorithm": "none"}, "not signed"),
        ({"algorithm": "HS256", "key": "k" * 32}, "not signed"),
        ({"key": new_key()}, "not signed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_token_is_refused_with_its_cause(sign_in, issuer, changes, cause):
    with pytest.raises(UnauthorizedError, match=cause):
        sign_in()(issuer.token(**changes)).me()


def test_keys_rotate_and_outlast_an_outage_of_the_provider(sign_in, issuer):
    client, old = sign_in(), issuer.token()
    assert client(old).me().name == "7"
    issuer.key_id, issuer.key = "second", new_key()

    assert client(issuer.token()).me().name == "7"
    with pytest.raises(UnauthorizedError):
        client(old).me()
    issuer.stop()
    try:
        assert client(issuer.token()).me().name == "7"
        assert client("boss-key").me().kind == "key"
        with pytest.raises(UnavailableError, match="CITELOOP_OIDC_ISSUER"):
            sign_in()(issuer.token()).me()
    finally:
        issuer.start()


def test_a_provider_alone_closes_the_service(sign_in):
    with pytest.raises(UnauthorizedError):
        sign_in(api_keys=[])(None).me()


@pytest.mark.parametrize(
    "changes",
    [
        {"oidc_issuer": "https://id.example.com"},
        {"oidc_audience": ["citeloop"]},
        {"oidc_issuer": "http://id.example.com", "oidc_audience": ["citeloop"]},
    ],
)
def test_half_a_setup_is_refused(make_settings, changes):
    with pytest.raises(ConfigurationError, match="CITELOOP_OIDC_"):
        make_settings(**changes)
