// The places that people install this package from, on loopback.
import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { readBytes } from "../../extensions/system/files.ts";
import { folder } from "./folder.ts";
import { PACKAGE_ROOT } from "./hosts.ts";
import { serve } from "./loopback.ts";

interface Manifest {
  name: string;
  version: string;
}

interface Release {
  manifest: Manifest;
  tarball(): Promise<Buffer>;
}

const NOT_SOURCE = ["node_modules", ".git", ".ralph", "coverage"];
const readJson = <T>(...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8")) as T;
const readLock = () =>
  readJson<{ packages: Record<string, { integrity?: string }> }>(PACKAGE_ROOT, "package-lock.json");

/** Copies the working files, committed or not, to `dir`. */
export function copyCheckout(dir: string) {
  cpSync(PACKAGE_ROOT, dir, { recursive: true, filter: (path) => !NOT_SOURCE.includes(relative(PACKAGE_ROOT, path)) });
  return folder(dir);
}

/** Packs a copy of the checkout in `dir`, and returns the tarball's path. */
export function pack(dir: string, env: NodeJS.ProcessEnv): string {
  copyCheckout(dir);
  // prepack would run these tests again.
  return join(dir, folder(dir, {}, { env }).sh("npm pack --ignore-scripts --silent").trim());
}

function installedRelease(dir: string): Release {
  // npm drops the top folder of a tarball, whatever its name.
  const args = ["-cz", "-f", "-", "-C", dirname(dir), "--exclude", "node_modules", basename(dir)];
  return {
    manifest: readJson(dir, "package.json"),
    tarball: async () => (await promisify(execFile)("tar", args, { encoding: "buffer", maxBuffer: Infinity })).stdout,
  };
}

/** An npm registry with the given tarball of this package and all of node_modules. Pi is there too, for an install that asks. */
export async function serveRegistry(tarball?: string) {
  const dirs = Object.keys(readLock().packages)
    .filter(Boolean)
    .map((path) => join(PACKAGE_ROOT, path));
  const releases = dirs.filter((dir) => existsSync(dir)).map(installedRelease);
  if (tarball)
    releases.push({ manifest: readJson(PACKAGE_ROOT, "package.json"), tarball: async () => readFileSync(tarball) });

  async function content(path: string): Promise<Buffer | string | undefined> {
    const tarballPath = ({ name, version }: Manifest) => `/${name}/-/${version}.tgz`;
    const release = releases.find(({ manifest }) => tarballPath(manifest) === path);
    if (release) return release.tarball();
    const name = path.slice(1);
    const versions = releases
      .filter(({ manifest }) => manifest.name === name)
      .map(
        ({ manifest }) =>
          [manifest.version, { ...manifest, dist: { tarball: server.url + tarballPath(manifest) } }] as const,
      );
    return (
      versions[0] &&
      JSON.stringify({ name, "dist-tags": { latest: versions[0][0] }, versions: Object.fromEntries(versions) })
    );
  }

  const server = await serveContent(content);
  return server;
}

/** A git repository of the working files, made in `dir` and served over plain HTTP. */
export async function serveRepository(dir: string, env: NodeJS.ProcessEnv) {
  // The lock file stays, since it decides what gets installed. Its hashes cannot fit the registry's repacked tarballs.
  const lock = readLock();
  for (const entry of Object.values(lock.packages)) delete entry.integrity;
  copyCheckout(dir);
  folder(dir, { "package-lock.json": JSON.stringify(lock) }, { git: true, env }).sh(
    "git gc -q && git update-server-info",
  );
  const prefix = "/owner/pi-ralph-umpire.git";
  const server = await serveContent(async (path) =>
    path.startsWith(prefix) ? readBytes(join(dir, ".git", path.slice(prefix.length)), Infinity) : undefined,
  );
  return { ...server, url: server.url + prefix };
}

function serveContent(content: (path: string) => Promise<Buffer | string | undefined>) {
  return serve((request, response) => {
    content(decodeURIComponent(new URL(request.url ?? "/", "http://127.0.0.1").pathname)).then(
      (body) => response.writeHead(body === undefined ? 404 : 200).end(body),
      (error) => response.writeHead(500).end(String(error)),
    );
  });
}
