import * as vscode from "vscode";

/**
 * Gives a webview the page that runs `dist/webview/<name>.js`, which renders into `#root`. Only our own bundle can load:
 * no inline script or style, no image, no network and no command link. `title` is ours, never a user's or a model's.
 */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: string, title: string): void {
  const bundles = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const asset = (extension: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(bundles, `${name}.${extension}`)).toString();
  const nonce = crypto.randomUUID();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource} data:`,
  ];
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [bundles] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <link rel="stylesheet" href="${asset("css")}">
  </head>
  <body>
    <main id="root"></main>
    <script nonce="${nonce}" src="${asset("js")}"></script>
  </body>
</html>`;
}
