import { BlockList, isIP } from "node:net";
import { messageOf, SetupError } from "../../basics/setup-error.ts";
import { CERTIFICATE_REMEDY, type Certificate } from "./certificate.ts";

/** How to reach a server. */
export interface Address {
  baseUrl: string;
  /** Bypasses any proxy. */
  direct: boolean;
  certificate?: Certificate;
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** The proxy that HTTPS_PROXY or HTTP_PROXY names for the target, unless NO_PROXY lists the target. */
export function networkProxyFor({ baseUrl, direct }: Address): string | undefined {
  const variable = (name: string): string => process.env[name] ?? process.env[name.toUpperCase()] ?? "";
  const proxy = (baseUrl.startsWith("https:") && variable("https_proxy")) || variable("http_proxy");
  if (direct || !proxy || isListed(baseUrl, variable("no_proxy"))) return undefined;
  if (/^https?:\/\//i.test(proxy) && URL.canParse(proxy)) return proxy;
  // The value is not quoted, as it may hold a password.
  throw new SetupError("HTTPS_PROXY or HTTP_PROXY is not a URL. Write it as http://HOST:PORT.");
}

/**
 * Whether a NO_PROXY list has the URL's host: as `*`, by its name or a domain of it, with or without its port, or in a
 * range such as 10.0.0.0/8. As in curl, a range matches a host that is written as an address, and names are not looked up.
 */
export function isListed(url: string, list: string): boolean {
  const { protocol, hostname, port } = new URL(url);
  const names = [hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  return (list.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    const domain = entry.replace(/^(\*?\.)?/, ".");
    return entry === "*" || names.some((name) => `.${name}`.endsWith(domain)) || isInRange(hostname, entry);
  });
}

function isInRange(hostname: string, range: string): boolean {
  const [host = "", start = "", bits] = `${hostname}/${range}`.replace(/[[\]]/g, "").split("/");
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  const mostBits = family(start) === "ipv6" ? 128 : 32;
  if (!isIP(host) || !isIP(start) || !/^\d+$/.test(bits ?? "") || Number(bits) > mostBits) return false;
  const addresses = new BlockList();
  addresses.addSubnet(start, Number(bits), family(start));
  return addresses.check(host, family(host));
}

/** What a server sends when it wants a client certificate, or a better one. */
const TLS_ALERT = /ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|ACCESS_DENIED|HANDSHAKE_FAILURE)/;
const TLS_TRUST = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
const NO_ROUTE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|EADDRNOTAVAIL)$/;

/** Says why no connection was made, with the remedy. Undefined when one was made, and broke. */
export function explainUnreachable(error: unknown): string | undefined {
  const { code = "", syscall, cause } = error as { code?: string; syscall?: string; cause?: unknown };
  const proxyStatus = /Proxy response \((\d+)\)/.exec(messageOf(error))?.[1];
  if (proxyStatus === "407") {
    return "your network's proxy wants a login (407). Put it in the proxy's variable, as http://USER:PASSWORD@HOST:PORT";
  }
  if (proxyStatus) {
    return `your network's proxy refused the connection (${proxyStatus}). Have it allow this host, or list the host in NO_PROXY`;
  }
  // Node reports some alerts only in the message of an EPROTO.
  const alert = TLS_ALERT.exec(`${code} ${messageOf(error).toUpperCase().replaceAll(" ", "_")}`);
  if (alert)
    return `it ended the TLS handshake, as a server does that wants a client certificate. ${CERTIFICATE_REMEDY}`;
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID" || code === "CERT_HAS_EXPIRED") {
    return `its TLS certificate is expired or for another name (${code}). Check the URL, or have the certificate replaced`;
  }
  if (TLS_TRUST.test(code)) {
    return `its TLS certificate is not trusted (${code}). For a private CA, set NODE_EXTRA_CA_CERTS to its PEM file`;
  }
  if (/^(ERR_SSL_|EPROTO)/.test(code))
    return `the TLS handshake failed (${code}). Check that the port serves https`;
  if (NO_ROUTE.test(code) || syscall === "connect" || code === "UND_ERR_PRX_CONN") {
    return `no connection (${code}). Check the URL, that the server is up, and HTTPS_PROXY and NO_PROXY`;
  }
  return cause ? explainUnreachable(cause) : undefined;
}
