"""Tells a credential from an ordinary setting, by the words of its name and by the look of its value.

The settings use this to learn which values to blank, and the log uses it to judge `name=value` in any text.
"""

import re
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote

# This stands for a credential in a reply to the agent. Its tag occurs in no ordinary text, and it has only
# letters and digits, which no usual escaping changes. It is written in two parts so that an agent behind
# the gateway can still save this file.
PLACEHOLDER_TAG = "credential" + "7c41e9"
PLACEHOLDER = f"[redacted:{PLACEHOLDER_TAG}]"


class Secrecy(IntEnum):
    """What a name says about the value under it."""

    NONE = 0
    POSSIBLE = 1  # `key`, `auth` and `first_pass` are often harmless, so the value has to decide.
    CERTAIN = 2


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


# Other languages' words for a password or a key. A name that ends in one of them is certain.
FOREIGN_LABELS = (
    *("パスワード", "ﾊﾟｽﾜｰﾄﾞ", "パスフレーズ", "パスコード", "暗証番号", "合言葉", "秘密鍵", "トークン"),
    *("シークレット", "apiキー", "アクセスキー", "シークレットキー", "密码", "密碼", "口令", "密钥"),
    *(
        "비밀번호",
        "비번",
        "암호",
        "패스워드",
        "пароль",
        "Пароль",
        "passwort",
        "kennwort",
        "contraseña",
        "senha",
    ),
)
# These patterns read a name that `_words` has put in lower case, with one space between its words.
_KINDS_OF_KEY = _any_of(
    "api access account app application admin auth client consumer crypt decryption deploy encryption hmac "
    "jwt licen[cs]e master priv private secret service session shared sign signing subscription"
)
_LOGINS = _any_of(
    "db database sql mysql pg postgres mongo redis rabbit(?:mq)? ldap bind smtp imap e?mail s?ftp ssh vpn "
    "wifi proxy admin root user login auth app api key store master require become sudo default"
)
_CERTAIN = (
    r"pass ?(?:word|wd|phrase|code)|secret|token|authorization|cookie|credentials?|\bcv[cv]|\bpsk"
    rf"|{_KINDS_OF_KEY} ?key|{_LOGINS} ?(?:pass|pwd?)|\b(?:basic|redis|rediscli) auth|"
    + "|".join(label.lower() for label in FOREIGN_LABELS)
)
_POSSIBLE = r"key|pass|pwd|\b" + _any_of(
    "pw psw pat pin otp auth creds? sig signature salt jwt bearer jsessionid phpsessid"
)
# An ending that says which of several secrets is meant, or how it is written: `SECRET_KEY_BASE`.
_VARIANT = _any_of(
    r"\d+ v base b hex raw plain text value string str data hash old new current confirm(?:ation)? "
    "prod(?:uction)? dev(?:elopment)? staging test live local"
)
_ENDS_CERTAIN = re.compile(rf"(?:{_CERTAIN})(?: {_VARIANT})*$")
_ENDS_POSSIBLE = re.compile(rf"(?:{_POSSIBLE}|secrets|passwords|{_KINDS_OF_KEY} ?keys)(?: {_VARIANT})*$")
_HAS_CERTAIN = re.compile(rf"(?:{_CERTAIN})\b")
_HAS_POSSIBLE = re.compile(rf"(?:{_CERTAIN}|{_POSSIBLE}|auth|hook|\bdsn)s?\b")
# These mark a place in a listing or name a thing, and they grant nothing.
_HARMLESS = re.compile(
    _any_of(
        "page paging pagination next prev previous sync delta skip cursor continuation idempotency "
        "cancellation max per start stop end eos bos pad"
    )
    + r" ?token$|\b"
    + _any_of(
        "public pub publishable host primary foreign sort partition row range cache object s.3 project "
        "issue space idempotency routing dedup group lookup translation hot"
    )
    + r" ?key$|\b(?:by|com|sur|over|under)pass$|(?:mon|don|tur|whis|hoc|joc)key$"
)
# The value under such a name describes a credential, or says where it is kept: `TOKEN_FILE`.
_DESCRIBES = re.compile(
    r"\b"
    + _any_of(
        "id name user(?:name)? email account org(?:anization)? tenant team workspace project region service "
        "provider backend store manager type kind mode method scheme format encoding algorithm version "
        "scopes? audience issuer header field param prefix env var file path dir url uri endpoint host "
        "domain port ttl timeout expiry expires lifetime length limit count budget policy enabled required"
    )
    + "$"
)
_FLAG = re.compile(_any_of("use enable disable require allow skip no has is max min") + " ")
_NAME_END = 64  # Only the end of a name decides, however long it is.
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)|[\W_]+")

_SWITCH = re.compile(
    _any_of(
        "true false yes no on off none null auto enabled disabled required optional basic bearer oauth2?"
    ),
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:~|\.{0,2}|[A-Z]:)(?:[/\\][\w .@-]+)+/?")
_PLAIN_WORDS = re.compile(r"[^\W\d]+(?:[ ,./:-]+[^\W\d]+)*")
_URL = re.compile(r"[a-z][a-z0-9+]*://")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_PARAMETER = re.compile(r"[?&;]\s*([\w.-]+)=([^&;#]+)")
_AFTER_SCHEME = re.compile(r"\b(?:Bearer|Basic) ([\w.~+/=-]{12,})")
_SCHEME = re.compile(r"^(?:bearer|basic|token|bot|key|api-?key) +", re.IGNORECASE)
_SHORTEST_KEY_IN_URL = 16  # Shorter pieces of a path are words, such as "services".
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SAMPLE = 128
DATABASE_URL = re.compile(r"postgres(?:ql)?://(?:[^:@/]*(?::(?P<password>[^@/]*))?@)?[^@]*")


def secrecy(name: str) -> Secrecy:
    return _secrecy(name[-_NAME_END:])


@lru_cache(maxsize=4096)
def _secrecy(name: str) -> Secrecy:
    words = _words(name)
    if _HARMLESS.search(words):
        return Secrecy.NONE
    if _ENDS_CERTAIN.search(words):
        return Secrecy.CERTAIN
    if _ENDS_POSSIBLE.search(words) or (_HAS_CERTAIN.search(words) and not _DESCRIBES.search(words)):
        return Secrecy.POSSIBLE
    return Secrecy.NONE


def _words(name: str) -> str:
    return " ".join(_WORD_BREAK.sub(" ", name).split()).lower()


def looks_random(value: str) -> bool:
    """Whether a machine drew it. Such text changes case, or between letters and digits, every few places."""
    pieces = _PIECE.findall(value[:_SAMPLE])
    length = sum(map(len, pieces))
    if length < 12 or all(piece.isdigit() for piece in pieces):
        return False
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 4 and _is_pronounceable(piece))
    return in_words < length / 2 and len(pieces) > 1 + len(re.findall(r"[\W_]+", value[:_SAMPLE]))


def _is_pronounceable(piece: str) -> bool:
    return piece.isalpha() and not re.search(r"(?i)[^aeiouy]{5}|^[^aeiouy]+$|^[a-f]+$", piece)


def credentials_in(name: str, value: str, *, in_header: bool = False) -> set[str]:
    """The credentials in one configured value: all of it, parts of it, or none.

    A value that a variable puts into a header is more likely a credential than any other.
    """
    value, words = value.strip(), _words(name)
    found = {*_URL_PASSWORD.findall(value), *_AFTER_SCHEME.findall(value)}
    found |= {unquote(password) for password in found}
    for parameter, given in _PARAMETER.findall(value):
        found |= credentials_in(parameter, unquote(given))
    if _URL.match(value):
        return found | _keys_in_url(words, value)
    if words.endswith("authorization"):  # The first word names the scheme.
        value = value.rpartition(" ")[2]
    if not value or _SWITCH.fullmatch(value) or (_PATH.fullmatch(value) and _names_a_file(words, value)):
        return found
    if _FLAG.match(words) and not looks_random(value):
        return found
    if secrecy(name) or (_HAS_POSSIBLE.search(words) and not _HARMLESS.search(words) and looks_random(value)):
        return found | {_SCHEME.sub("", value)}
    if (
        in_header
        and not _DESCRIBES.search(words)
        and (looks_random(value) or not _PLAIN_WORDS.fullmatch(value))
    ):
        return found | {value}
    return found


def _names_a_file(words: str, path: str) -> bool:
    """A password or a key in base64 can start with a slash too."""
    has_extension = re.search(r"\.[a-z][a-z0-9]{1,4}$", path)
    return bool(_DESCRIBES.search(words) or has_extension or (path.count("/") > 1 and not looks_random(path)))


def _keys_in_url(words: str, url: str) -> set[str]:
    """A webhook's whole URL is its credential, and an error page repeats only the path."""
    if not _HAS_POSSIBLE.search(words):
        return set()
    pieces = [piece for piece in re.split(r"[/?&=@]", url)[3:] if len(piece) >= _SHORTEST_KEY_IN_URL]
    if "hook" in words or _ENDS_CERTAIN.search(words):
        return {url, *pieces}
    return set(filter(looks_random, pieces))


def database_passwords(url: str) -> set[str]:
    """The passwords in a PostgreSQL URL, both as they are written and as they are sent."""
    found = DATABASE_URL.fullmatch(url)
    written = {found and found["password"], *re.findall(r"[?&](?:ssl)?password=([^&]*)", url)}
    return {form for password in written if password for form in (password, unquote(password))}
