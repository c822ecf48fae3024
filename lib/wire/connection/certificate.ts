// Client certificates, for a target behind a gateway that asks for one.

import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { SetupError } from "../../basics/setup-error.ts";
import type { RecordedResponse } from "../../model/runs/exchange.ts";
import { readUserFile } from "../../system/files.ts";

const PASSPHRASE_VARIABLE = "VERA_CERT_PASSPHRASE";
const LIMIT_MIB = 1;

export const CERTIFICATE_REMEDY = "Give one that it trusts with --cert FILE --cert-key FILE";

/** Both as PEM, the key decrypted. */
export interface Certificate {
  cert: string;
  key: string;
}

export interface CertificateOptions {
  /** A client certificate and any chain, as PEM. */
  cert?: string;
  /** Its private key, unless that is in the same file. VERA_CERT_PASSPHRASE opens an encrypted one. */
  certKey?: string;
}

/** Validates the files here, since a server that dislikes a certificate seldom says why. */
export function readCertificate({
  cert: file,
  certKey: keyFile = file,
}: CertificateOptions): Certificate | undefined {
  if (keyFile === undefined) return undefined;
  if (file === undefined) throw new SetupError("--cert-key needs --cert FILE.");
  const cert = readPem(file, "--cert", "CERTIFICATE");
  const leaf = attempt(() => new X509Certificate(cert), `The certificate in ${file} is damaged.`);
  if (Date.parse(leaf.validTo) < Date.now())
    throw new SetupError(`The certificate in ${file} expired on ${leaf.validTo}. Give --cert a current one.`);
  const key = readKey(keyFile);
  if (!leaf.checkPrivateKey(key))
    throw new SetupError(
      `The key in ${keyFile} does not belong to the first certificate in ${file}. Check --cert and --cert-key.`,
    );
  return { cert, key: key.export({ type: "pkcs8", format: "pem" }).toString() };
}

function readKey(file: string): KeyObject {
  const key = readPem(file, "--cert-key", "PRIVATE KEY");
  // Without a passphrase, OpenSSL may stop to ask for one on the terminal.
  const passphrase = process.env[PASSPHRASE_VARIABLE] ?? "";
  const problem = !key.includes("ENCRYPTED")
    ? "is damaged"
    : passphrase
      ? `does not open with ${PASSPHRASE_VARIABLE}`
      : `is encrypted. Set ${PASSPHRASE_VARIABLE}`;
  return attempt(() => createPrivateKey({ key, passphrase }), `The key in ${file} ${problem}.`);
}

function readPem(file: string, flag: string, label: string): string {
  const text = new TextDecoder().decode(readUserFile(file, flag, LIMIT_MIB));
  if (text.includes(`${label}-----`)) return text;
  throw new SetupError(
    `${file} has no PEM ${label.toLowerCase()}, which ${flag} must name. For a .p12 or .pfx: openssl pkcs12 -in FILE -out client.pem`,
  );
}

function attempt<T>(read: () => T, problem: string): T {
  try {
    return read();
  } catch {
    throw new SetupError(problem);
  }
}

/** nginx and others finish the handshake without a certificate, and then refuse each request. */
export function wantsCertificate({ status, body }: RecordedResponse): boolean {
  const saysSo = /(SSL|TLS|client)[ _-]cert/i.test(body.toString("latin1", 0, 4096));
  return status === 495 || status === 496 || ([400, 401, 403].includes(status) && saysSo);
}
