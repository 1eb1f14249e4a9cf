"""A package index on loopback, with wheels that the tests make."""

import base64
import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote


class LocalIndex:
    def __init__(self):
        self.files, self.pages, self.requests = {}, {}, []
        self.login, self.refusal = None, 401
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                index.requests.append(self.path)
                if index.login and self.headers["Authorization"] != f"Basic {base64.b64encode(index.login).decode()}":
                    self.send_error(index.refusal)
                    return
                name = unquote(self.path).strip("/").rpartition("/")[2]
                page = {"meta": {"api-version": "1.1"}, "name": name, "files": index.pages.get(name)}
                body = json.dumps(page).encode() if name in index.pages else index.files.get(name)
                kind = "application/vnd.pypi.simple.v1+json"
                if name in index.pages and self.headers["Accept"] == "text/html":
                    links = (f'<a href="{quote(file["url"])}">{file["filename"]}</a>' for file in index.pages[name])
                    kind, body = "text/html", "\n".join(links).encode()
                self.send_response(200 if body else 404)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body or b"")))
                if name in index.files:  # as PyPI does; uv would download a wheel anew each time
                    self.send_header("Cache-Control", "max-age=365000000, immutable")
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body or b"")

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/simple"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, name, version, day, requires=(), files=None):
        self._add(name, f"{name}-{version}-py3-none-any.whl", day, wheel(name, version, requires, files))

    def drop_dates(self):
        """As nightly indexes do."""
        for files in self.pages.values():
            for file in files:
                file.pop("upload-time", None)

    def publish_source(self, name, version, day):
        self._add(name, f"{name}-{version}.tar.gz", day, b"never opened")

    def _add(self, name, filename, day, content):
        self.files[filename] = content
        self.pages.setdefault(name, []).append(
            {
                "filename": filename,
                "url": f"/files/{filename}",
                "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
                "upload-time": f"{day}T12:00:00Z",
            }
        )


def save_wheel(folder, name, version, requires=(), files=None, tag="py3-none-any"):
    folder.mkdir(exist_ok=True)
    path = folder / f"{name}-{version}-{tag}.whl"
    path.write_bytes(wheel(name, version, requires, files))
    return path


def wheel(name, version, requires=(), files=None):
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    content = {
        f"{name}.py": f"version = {version!r}\n",
        **(files or {}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    content[f"{info}/RECORD"] = "".join(_record(path, text) for path, text in content.items()) + f"{info}/RECORD,,\n"
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in content.items():
            archive.writestr(path, text)
    return buffer.getvalue()


def _record(path, text):
    raw = text.encode() if isinstance(text, str) else text
    return f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(raw).digest()).decode().rstrip('=')},{len(raw)}\n"
