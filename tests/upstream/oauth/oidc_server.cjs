// The certified OpenID provider `oidc-provider`, with its own pages for signing in. Its API is /me.
const { default: Provider } = require("/mnt/tools/node_modules/oidc-provider");

const [port, secret] = process.argv.slice(2);
const client = {
  client_id: "ours",
  client_secret: secret,
  application_type: "native",
  grant_types: ["authorization_code", "refresh_token"],
  redirect_uris: ["http://127.0.0.1/callback"],
};
new Provider(`http://127.0.0.1:${port}`, {
  clients: [client],
  pkce: { required: () => true },
  rotateRefreshToken: true, // It also ends the whole login if an old one comes again.
  features: { revocation: { enabled: true } },
}).listen(port, "127.0.0.1");
