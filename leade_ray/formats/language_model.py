"""Asks a language model behind an OpenAI-compatible endpoint for JSON of a given shape."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from pydantic import ValidationError

from leade_ray.errors import InfrastructureError, InputError
from leade_ray.extras import require_extra
from leade_ray.settings import Settings

KEY_VARIABLE = "LEADE_LLM_API_KEY"
ATTEMPTS, NETWORK_RETRIES = 3, 3
TIMEOUT_S, LONGEST_ANSWER_TOKENS, LONGEST_REPLY_BYTES = 300.0, 1500, 2_000_000
Form = TypeVar("Form", bound=Settings)
Result = TypeVar("Result")


class LanguageModel:
    """It follows no redirect and uses no proxy, so the text and the key go to the named endpoint alone."""

    def __init__(self, endpoint: str, name: str) -> None:
        require_extra("llm", "a language model")
        import urllib3

        if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[^\s?#@]*)?", endpoint, re.I):
            raise InputError(f"--llm: give a URL such as http://127.0.0.1:8080/v1, with any key in {KEY_VARIABLE}")
        self.name, self._url = name, endpoint.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} holds spaces or other characters that no key has")
        retries = urllib3.Retry(
            NETWORK_RETRIES, read=0, redirect=False, allowed_methods=None, backoff_factor=0.3, retry_after_max=60,
            status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False,
        )  # fmt: skip
        self._pool = urllib3.PoolManager(retries=retries, timeout=urllib3.Timeout(connect=10.0, read=TIMEOUT_S))
        self._cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leade-ray" / "answers"

    def ask(self, task: str, text: str, form: type[Form], build: Callable[[Form], Result], source: str) -> Result:
        """`build` may refuse an answer with an InputError. The model is then told why, and asked again."""
        schema = _strict(form.model_json_schema())
        messages = [{"role": "system", "content": task}, {"role": "user", "content": text}]
        question = json.dumps([self._url, self.name, messages, schema])
        kept = self._cache / f"{hashlib.sha256(question.encode()).hexdigest()}.json"
        with suppress(OSError, ValueError, InputError):
            return build(form.checked(json.loads(kept.read_text(encoding="utf-8")), ""))
        for _ in range(ATTEMPTS):
            answer = self._complete(messages, schema)
            try:
                filled = form.checked(json.loads(answer[answer.find("{") : answer.rfind("}") + 1]), "")
                result = build(filled)
            except (InputError, ValidationError, ValueError, RecursionError) as error:
                cause = str(error) if isinstance(error, InputError) else "it is not the JSON asked for"
                correction = f"That cannot be used: {cause}. Answer again with the whole JSON, corrected."
                messages = [
                    *messages[:2],
                    {"role": "assistant", "content": answer},
                    {"role": "user", "content": correction},
                ]
                continue
            with suppress(OSError):  # a cache that cannot be written only costs time
                self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
                kept.write_text(filled.model_dump_json(), encoding="utf-8")
            return result
        raise InputError(f"{source}: {self.name} gave no usable answer in {ATTEMPTS} attempts; the last: {cause}")

    def _complete(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        from urllib3.exceptions import HTTPError

        shape = {"name": "answer", "strict": True, "schema": schema}
        body = {
            "model": self.name, "messages": messages, "temperature": 0, "max_tokens": LONGEST_ANSWER_TOKENS,
            "response_format": {"type": "json_schema", "json_schema": shape},
        }  # fmt: skip
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        host = urlsplit(self._url).netloc
        try:
            reply = self._pool.request(
                "POST", self._url, json=body, headers=headers, redirect=False, preload_content=False
            )
            with reply:
                content = reply.read(LONGEST_REPLY_BYTES).decode(errors="replace")
        except HTTPError as error:
            cause = getattr(error, "reason", None) or error
            raise InfrastructureError(
                f"no answer from the language model at {host}: {cause.__cause__ or cause}"
            ) from None
        content = content.replace(self._key, "[key]") if len(self._key) > 7 else content
        if reply.status == 200:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                return str(json.loads(content)["choices"][0]["message"]["content"])
        hint = f"; check {KEY_VARIABLE}" if reply.status in (401, 403) else ""
        raise InfrastructureError(f"the language model at {host} answered {reply.status}: {content!r:.200}{hint}")


def _strict(schema: Any) -> Any:
    """The subset of JSON Schema that strict endpoints take: every key required, and no defaults."""
    if isinstance(schema, list):
        return [_strict(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: _strict(part) for key, part in schema.items() if key not in ("default", "title", "description")}
    return kept | {"required": list(kept["properties"])} if "properties" in kept else kept
