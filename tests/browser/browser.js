import {accessSync, constants} from "node:fs";
import {delimiter, join} from "node:path";
import {chromium, firefox} from "playwright-core";

function isProgram(path) {
	try {
		accessSync(path, constants.X_OK);
		return true;
	} catch {
		return false;
	}
}

function findProgram(...names) {
	const path = process.env.PATH.split(delimiter).flatMap(folder => names.map(name => join(folder, name))).find(isProgram);
	if (!path)
		throw new Error(`${names[0]} is not on PATH; \`make setup test-browser\` installs it`);
	return path;
}

export const launchChromium = () => chromium.launch({
	executablePath: findProgram("chromium", "chromium-browser"),
	args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
});

// This channel drives an unpatched Firefox, through WebDriver BiDi.
export const launchFirefox = () => firefox.launch({channel: "moz-firefox", executablePath: findProgram("firefox-esr", "firefox")});
