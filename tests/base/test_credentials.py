"""Which configured values are credentials. The keys here are fakes."""

import pytest

from gateway.base.credentials import credentials_in

RANDOM = "q7Zk" + "2LmX9vTb4RwY8nPc3HdF"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OAUTH_SERVICE", "calendar"),
        ("AUTH_MODE", "service-account"),
        ("MCP_AUTH", "oauth2"),
        ("REQUIRE_TOKEN", "always"),
        ("GIT_AUTHOR_NAME", "Secretary"),
        ("KEYBOARD", "japanese"),
        ("BYPASS", "localhost"),
        ("MAX_TOKENS", "100000"),
        ("TOKEN_ENCODING", "cl100k_base"),
        ("JIRA_PROJECT_KEY", "MARKETING"),
        ("PASSWORD_STORE", "keychain"),
        ("OAUTH_SCOPES", "calendar.readonly mail.send"),
        ("OAUTH_TOKEN_URL", "https://login.example/oauth2/authorization-server/token"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/agent/account.json"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("SPREADSHEET", RANDOM),
    ],
)
def test_an_ordinary_setting_is_no_credential(name, value):
    assert credentials_in(name, value) == set()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "calendar"),
        ("PGPASSWORD", "4711"),
        ("MYSQL_PWD", "root"),
        ("smtpPass", "x9!a"),
        ("MAIL_KEY", "swordfish"),
        ("SECRET_KEY_BASE", "swordfish"),
        ("PASSWORD_OF_ALICE", "correct horse"),
        ("GITHUB_PAT", RANDOM),
        ("VAULT_SECRET_ID", RANDOM),
        ("OAUTH", RANDOM),
        ("AWS_SECRET_ACCESS_KEY", f"/{RANDOM}/x"),
    ],
)
def test_a_password_is_one_however_plain_it_is(name, value):
    assert credentials_in(name, value) == {value}


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("authorization", "Zoho-oauthtoken hunter2", "hunter2"),
        ("DATABASE_URL", "postgres://app:hunter2@db/main", "hunter2"),
        ("BASE_URL", "https://api.example/v1?lang=japanese&key=hunter2", "hunter2"),
        ("CONNECTION", "Server=db;Password=hunter2;Database=orders", "hunter2"),
        ("HEADERS", f'{{"Authorization": "Bearer {RANDOM}"}}', RANDOM),
    ],
)
def test_a_credential_is_found_inside_a_longer_value(name, value, found):
    assert credentials_in(name, value) == {found}


def test_a_variable_in_a_header_is_one_unless_its_name_or_value_says_otherwise():
    values = {
        "MAIL": "hunter2",
        "API_VERSION": "2024-01-01",
        "STRIPE_ACCOUNT": f"acct_{RANDOM}",
        "APP": "calendar",
    }
    found = [name for name, value in values.items() if credentials_in(name, value, in_header=True)]
    assert found == ["MAIL"]
