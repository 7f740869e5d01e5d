import {accessSync, constants} from "node:fs";
import {delimiter, join} from "node:path";
import {chromium} from "playwright-core";

function isProgram(path) {
	try {
		accessSync(path, constants.X_OK);
		return true;
	} catch {
		return false;
	}
}

export function launchChromium() {
	const executablePath = process.env.PATH.split(delimiter)
		.flatMap(folder => ["chromium", "chromium-browser"].map(name => join(folder, name))).find(isProgram);
	if (!executablePath)
		throw new Error("chromium is not on PATH; `make setup test-browser` installs it");
	return chromium.launch({executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"]});
}
