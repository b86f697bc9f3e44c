// Makes docs/viewer.png from the demo: node e2e/viewer/picture.js

import { fileURLToPath } from "node:url";
import { launch, Sandbox } from "./support.js";

const sandbox = new Sandbox();
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 900, height: 830 } });
  await page.goto(await sandbox.serve("demo", "--view"));
  await page.getByRole("link", { name: "Run the order tests in parallel" }).click();
  await page.locator(".diff").waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: fileURLToPath(new URL("../../docs/viewer.png", import.meta.url)) });
} finally {
  await browser.close();
  await sandbox.close();
}
