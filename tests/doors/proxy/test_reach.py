"""Spelling a host, and which addresses it may lead to. Nothing here opens a connection."""

from ipaddress import ip_address

import pytest

from gateway.base.call import Call
from gateway.base.web.problem import Problem
from gateway.doors.proxy.destination import Destination
from gateway.doors.proxy.dialer import is_public, may_reach
from gateway.policy import Protected, load_policy


@pytest.mark.parametrize(
    ("written", "host"),
    [
        ("Example.COM.", "example.com"),
        ("BÜCHER.example", "xn--bcher-kva.example"),
        ("b%C3%BCcher.example", "xn--bcher-kva.example"),
        *((each, "127.0.0.1") for each in ("2130706433", "0x7F.1", "0177.0.0.1", "127.1.", "１２７。0.0.1")),
        ("[::FFFF:7f00:1]", "127.0.0.1"),
        ("[0:0::1]", "::1"),
    ],
)
def test_a_host_has_one_spelling(written, host):
    assert Destination.parse(f"{written}:443".encode()) == Destination(host, 443)


@pytest.mark.parametrize(
    "authority",
    [
        "a.test",
        "a.test:0",
        "a.test:65536",
        ":443",
        "me@a.test:443",
        "a..test:443",
        "a.test..:443",
        "1.2.3.256:443",
        "a.1:443",
        "::1:443",
        "[fe80::1%25eth0]:443",
        "[a.test]:443",
        "a%2fb:443",
        "a.test%0a:443",
        "a%00.test:443",
        "%ff:443",
        "a\\b:443",
    ],
)
def test_what_is_not_a_host_and_a_port_is_refused(authority):
    with pytest.raises(Problem, match="not a host and a port"):
        Destination.parse(authority.encode())


def test_only_addresses_on_the_internet_are_public():
    private = [
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.169.254",
        "100.100.100.200",
        "224.0.0.1",
        "255.255.255.255",
        "192.0.0.192",
        "168.63.129.16",
        "::",
        "::1",
        "fe80::1",
        "fd00:ec2::254",
        "fec0::1",
        "ff0e::1",
        "::10.0.0.1",
        "64:ff9b::10.0.0.1",
        "64:ff9b:1::1",
        "2002:a00:1::",
        "2001::1",
    ]
    public = ["93.184.216.34", "2606:4700::1111", "64:ff9b::93.184.216.34"]
    assert [each for each in private + public if is_public(ip_address(each))] == public


@pytest.fixture
def reaches(tmp_path):
    def reaches(condition, host, *addresses, deny="never.example"):
        (tmp_path / "policy.yaml").write_text(
            "version: 1\nactions:\n"
            "  - {id: any, class: outbound, match: {tool: net}}\n"
            f"  - {{id: this, class: read, match: {{tool: net, host: {condition}}}}}\n"
            f"deny: [{{id: never, match: {{host: {deny}}}}}]\n"
        )
        policy = load_policy(tmp_path / "policy.yaml", Protected(None, None))
        call = Call("net", "proxy", method="CONNECT", host=host, port=443)
        return may_reach(call, map(ip_address, addresses), policy)

    return reaches


@pytest.mark.parametrize(
    ("condition", "host", "named"),
    [
        ("nas.example.com", "nas.example.com", True),
        ("[db1.lan, db0.lan, db11.lan]", "db1.lan", True),
        ("{in: [a.lan, b.lan]}", "a.lan", True),
        ("['*.example.com', NAS.example.com]", "nas.example.com", True),
        ("{regex: '(ab|cd)\\.[a-z]{2}'}", "ab.io", False),
        ("10.0.0.5", "10.0.0.5", True),
        ("'10.0.*'", "10.0.0.5", True),
        ("10.0.0.5", "nas.example.com", False),
        ("'*'", "10.0.0.5", False),
        ("'*.*'", "10.0.0.5", False),
        ("{regex: '[0-9.]+'}", "10.0.0.5", False),
        ("{not: other.example}", "10.0.0.5", False),
        ("{present: true}", "nas.example.com", False),
        ("'*.example.com'", "nas.example.com", False),
        ("'n*s.example.com'", "ns.example.com", False),
        ("'nas.example.*'", "nas.example.com", False),
        ("{regex: '[a-z]+\\.example\\.com'}", "a.example.com", False),
        ("{regex: '[a-f0-9]{8}\\.example\\.com'}", "0a0000f5.example.com", False),
    ],
)
def test_a_private_address_needs_an_entry_that_names_the_host(reaches, condition, host, named):
    assert reaches(condition, host, "10.0.0.5") is named


def test_one_private_address_among_public_ones_refuses_them_all(reaches):
    assert reaches("'*.example.com'", "a.example.com", "93.184.216.34")
    assert not reaches("'*.example.com'", "a.example.com", "93.184.216.34", "10.0.0.5")


def test_a_deny_of_an_address_holds_for_its_names_but_a_deny_of_all_addresses_does_not(reaches):
    assert not reaches("a.example", "a.example", "93.184.216.34", deny="'93.184.*'")
    assert reaches("a.example", "a.example", "93.184.216.34", deny="{not_in: [a.example]}")
