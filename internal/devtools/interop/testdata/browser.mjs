// Usage: node browser.mjs CHROMIUM URL (approve | deny) [SCREENSHOT]
//
// Goes through oidc-provider's pages in headless Chromium as the user ada, and
// prints the text of the page that this ends on.
import { chromium } from "playwright-core";

const [executablePath, url, decision, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
    "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
try {
  const page = await browser.newPage();
  await page.goto(url);
  await page.fill("[name=login]", "ada");
  await page.fill("[name=password]", "any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).waitFor();
  await page.getByText(decision === "approve" ? "Continue" : "Cancel").click();
  await page.waitForURL(({ origin }) => origin !== new URL(url).origin);
  if (screenshot) await page.screenshot({ path: screenshot });
  console.log(await page.innerText("body"));
} finally {
  await browser.close();
}
