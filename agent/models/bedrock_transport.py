"""Sends boto3's requests to Bedrock without holding a thread for each stream.

boto3 finds the credentials and the endpoint, and validates, serialises and signs the request.
We take the request from it just before it would block on the network.
"""

import asyncio
import os
import ssl
from typing import Any, NoReturn
from urllib.parse import urlsplit

import aiohttp
import botocore.session
from botocore import exceptions
from botocore.awsrequest import AWSPreparedRequest
from botocore.config import Config
from botocore.httpsession import get_cert_path
from botocore.utils import get_environ_proxies
from yarl import URL

from agent.models.streaming import CONNECT_SECONDS, SILENCE_SECONDS
from citeloop.errors import CiteloopError, ConfigurationError, UnavailableError


class _InterceptedError(Exception):
    def __init__(self, request: AWSPreparedRequest) -> None:
        self.request = request


def _intercept(request: AWSPreparedRequest, **_: object) -> NoReturn:
    raise _InterceptedError(request)


class BedrockTransport:
    """Building one blocks, and may ask the cloud's metadata service for credentials."""

    def __init__(self, endpoint_url: str | None) -> None:
        session = botocore.session.Session()
        try:
            self.region = _region(session)
            self.client = session.create_client(
                "bedrock-runtime",
                region_name=self.region,
                endpoint_url=endpoint_url,
                config=Config(retries={"mode": "standard", "total_max_attempts": 1}),
            )
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise _explain(error) from error
        self.client.meta.events.register("before-send.bedrock-runtime", _intercept)
        operation = self.client.meta.service_model.operation_model("ConverseStream")
        self.fields: set[str] = set(operation.input_shape.members)
        self.url: str = self.client.meta.endpoint_url
        self._proxy = get_environ_proxies(self.url).get(urlsplit(self.url).scheme)
        authorities = session.get_config_variable("ca_bundle") or get_cert_path(True)
        self._tls = ssl.create_default_context(cafile=authorities)
        self._http: aiohttp.ClientSession | None = None

    async def send(self, parameters: dict[str, Any]) -> aiohttp.ClientResponse:
        """Start a ConverseStream call. The caller closes the response."""
        # Signing can block, to refresh the credentials.
        request = await asyncio.to_thread(self._sign, parameters)
        self._http = self._http or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS),
        )
        headers = {
            name: value.decode() if isinstance(value, bytes) else value
            for name, value in request.headers.items()
        }
        # The signature covers the path exactly as botocore encoded it.
        url = URL(request.url, encoded=True)
        return await self._http.post(
            url, data=request.body, headers=headers, proxy=self._proxy, allow_redirects=False
        )

    async def aclose(self) -> None:
        if self._http:
            await self._http.close()

    def _sign(self, parameters: dict[str, Any]) -> AWSPreparedRequest:
        try:
            self.client.converse_stream(**parameters)
        except _InterceptedError as intercepted:
            return intercepted.request
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            raise _explain(error) from error
        raise AssertionError("boto3 sent the request itself")


def _region(session: botocore.session.Session) -> str:
    # botocore reads only AWS_DEFAULT_REGION, where the other SDKs read AWS_REGION.
    if region := os.environ.get("AWS_REGION") or session.get_config_variable("region"):
        return str(region)
    raise ConfigurationError(
        "Bedrock has no region. Set AWS_REGION, such as us-east-1, and give AWS credentials.",
        code="aws_region_missing",
    )


def _explain(error: Exception) -> CiteloopError:
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return ConfigurationError(
            "Bedrock has no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
            "or AWS_PROFILE, or give this machine an IAM role; then start Citeloop again.",
            code="aws_credentials_missing",
        )
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return UnavailableError(f"The AWS credentials could not be refreshed: {error}")
    return ConfigurationError(f"Bedrock cannot be called: {error}. Check the AWS settings.")
