"""An identity provider whose tokens a test writes itself, to make the bad ones too."""

import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.standins.server import LoopbackServer


def new_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class Issuer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.key_id, self.key = "first", new_key()

    def settings(self):
        return {"oidc_issuer": self.url, "oidc_audience": ["citeloop"]}

    def token(self, key=None, algorithm="RS256", **changes):
        """A claim of None is left out."""
        usual = {"iss": f"{self.url}/", "aud": "citeloop", "sub": "7", "exp": time.time() + 600}
        claims = {name: value for name, value in (usual | changes).items() if value is not None}
        signer = None if algorithm == "none" else key or self.key
        return jwt.encode(claims, signer, algorithm, headers={"kid": self.key_id})

    def routes(self):
        return [
            web.get("/.well-known/openid-configuration", self._describe),
            web.get("/keys", self._keys),
        ]

    async def _describe(self, _):
        return web.json_response({"issuer": f"{self.url}/", "jwks_uri": f"{self.url}/keys"})

    async def _keys(self, _):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return web.json_response({"keys": [key | {"kid": self.key_id, "use": "sig"}]})
