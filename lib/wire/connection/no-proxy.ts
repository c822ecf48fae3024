import { BlockList, isIP } from "node:net";

/**
 * Whether NO_PROXY has an address range, such as 10.0.0.0/8, that holds the URL's host. undici knows only names and
 * single addresses. As in curl, a range matches a host that is written as an address, and names are not looked up.
 */
export function inNoProxyRange(
  url: string,
  list = process.env.no_proxy ?? process.env.NO_PROXY ?? "",
): boolean {
  const bare = (address: string): string => address.replace(/^\[|]$/g, "");
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  const ranges = new BlockList();
  for (const entry of list.split(/[\s,]+/)) {
    const [, written = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
    const address = bare(written);
    if (isIP(address) && Number(bits) <= (isIP(address) === 6 ? 128 : 32))
      ranges.addSubnet(address, Number(bits), family(address));
  }
  const host = bare(new URL(url).hostname);
  return isIP(host) > 0 && ranges.check(host, family(host));
}
