"""Turns the identity provider's bearer token into a caller."""

from typing import Any

import jwt

from citeloop.access.caller import Caller
from citeloop.access.provider import IdentityProvider
from citeloop.errors import UnauthorizedError
from citeloop.settings import Settings
from citeloop.surrogates import valid_unicode

# Only with a public key: a shared secret would be the published key itself.
_ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
_CLOCK_SKEW_SECONDS = 5
_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.InvalidAudienceError: "is for another audience than CITELOOP_OIDC_AUDIENCE",
    jwt.InvalidIssuerError: "is from another issuer than CITELOOP_OIDC_ISSUER",
    jwt.MissingRequiredClaimError: "lacks one of the claims iss, aud, sub and exp",
    jwt.ImmatureSignatureError: "is not valid yet, by this machine's clock",
}


class TokenVerifier:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        self._settings = settings
        self._provider = IdentityProvider(settings.oidc_issuer)

    async def caller(self, token: bytes) -> Caller:
        try:
            claims = await self._verified(token)
        except jwt.PyJWTError as error:
            cause = _CAUSES.get(type(error), "is not signed by the identity provider")
            raise UnauthorizedError(f"The token {cause}. Sign in again.") from None
        subject = valid_unicode(claims["sub"])
        groups = _claim(claims, self._settings.oidc_groups_claim)
        listed = groups if isinstance(groups, list) else [groups]
        return Caller(
            key_name=f"person:{subject}",  # No key's name has a colon.
            name=self._name(claims) or subject,
            groups=tuple(valid_unicode(group) for group in listed if isinstance(group, str)),
        )

    async def _verified(self, token: bytes) -> dict[str, Any]:
        header = jwt.get_unverified_header(token)
        keys = (
            await self._provider.keys(header.get("kid")) if header.get("alg") in _ALGORITHMS else []
        )
        for key in keys:
            try:
                return jwt.decode(
                    token,
                    key.key,
                    algorithms=_ALGORITHMS,
                    audience=self._settings.oidc_audience,
                    issuer=(await self._provider.metadata())["issuer"],
                    leeway=_CLOCK_SKEW_SECONDS,
                    options={"require": ["iss", "aud", "sub", "exp"], "verify_iat": False},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, TypeError):
                continue  # A token that names no key may be of the next one.
        raise jwt.InvalidSignatureError

    def _name(self, claims: dict[str, Any]) -> str | None:
        claim = self._settings.oidc_name_claim
        # Some providers let anyone type in a colleague's address.
        if claim == "email" and claims.get("email_verified") in (False, "false"):
            return None
        return valid_unicode(name) if isinstance(name := _claim(claims, claim), str) else None


def _claim(claims: Any, name: str) -> Any:
    """A name may be a URL with dots, or lead through objects as `realm_access.roles` does."""
    if name in claims:
        return claims[name]
    for step in name.split("."):
        claims = claims.get(step) if isinstance(claims, dict) else None
    return claims
