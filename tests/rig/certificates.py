"""A private certificate authority, and a loopback server that has a certificate from it."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.rig.upstream import Upstream


class Authority:
    """`file` has its certificate. `server_file` has one that it issued for 127.0.0.1, with the key."""

    def __init__(self, folder, name="ca"):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={name}")
        self.file, self.server_file = folder / f"{name}.pem", folder / f"{name}-server.pem"
        self.file.write_bytes(self._issue(self._name, self._key, x509.BasicConstraints(True, None)))
        key = ec.generate_private_key(ec.SECP256R1())
        address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
        issued = self._issue(x509.Name.from_rfc4514_string("CN=server"), key, address)
        secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        self.server_file.write_bytes(issued + secret)

    def _issue(self, subject, key, extension):
        now, serial = datetime.now(UTC), x509.random_serial_number()
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), serial, now, now + timedelta(1)
        )
        certificate = builder.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        return certificate.public_bytes(Encoding.PEM)


class TlsUpstream(Upstream):
    def __init__(self, authority):
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(authority.server_file)
        super().__init__()
        self.url = self.url.replace("http", "https")

    def get_request(self):
        connection, address = super().get_request()
        return self._context.wrap_socket(connection, server_side=True), address
