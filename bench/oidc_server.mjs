// A real OpenID Connect server on loopback, for bench/api_clients.py: node oidc_server.mjs PORT
// Clients register themselves, and any password is right. An address that starts with "new" is not verified.
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", "refdesk:read"],
  ttl: { AccessToken: 600, Grant: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (context, resource) => ({
        audience: resource,
        scope: "refdesk:read",
        accessTokenFormat: "jwt",
      }),
    },
  },
  extraTokenClaims: (context, token) => ({
    email: token.accountId,
    email_verified: !token.accountId.startsWith("new"),
  }),
});
provider.on("server_error", (context, error) => console.error(error));
provider.listen(port, "127.0.0.1");
