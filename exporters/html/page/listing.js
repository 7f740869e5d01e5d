// Source lines.
import {data} from "./data.js";
import {el} from "./dom.js";
import {notice} from "./widgets.js";

const TOKENS = new RegExp([
	String.raw`(\/\/.*|\/\*.*?(?:\*\/|$))`,
	String.raw`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)`,
	String.raw`(^\s*#\s*\w+|\b(?:break|case|class|const|continue|delete|do|else|enum|fn|for|goto|if|impl|inline|let|` +
		String.raw`match|mut|new|pub|return|sizeof|static|struct|switch|template|typedef|void|volatile|while)\b)`,
].join("|"));

/** Coloured as a language of the C family, as far as one line shows. @param {string} text */
export function codeLine(text) {
	const kinds = ["", "comment", "literal", "keyword"];
	return el("code", "", text.split(TOKENS).map((part, i) => part && i % 4 ? el("span", kinds[i % 4], part) : part));
}

/** Why the file's text is missing or may mislead. @param {SourceFile} file */
export function sourceNotice(file) {
	if (!data.hasSource)
		return notice("This report was written without source text.");
	if (!file.lines)
		return notice("The source was not found. Give its folder with --source DIR, or --source-map OLD=NEW.");
	return file.hasChanged && notice("This file has changed since the build, so lines may be off.");
}

/** The lines around a site; null if they are not in the report. @param {Site} site */
export function excerpt({file, line}) {
	const {lines, hasChanged} = data.files[file];
	if (lines?.[line] === undefined)
		return null;
	const numbers = [-3, -2, -1, 0, 1, 2].map(step => line + step).filter(number => number in lines);
	return el("div", "excerpt scrolls", hasChanged && sourceNotice(data.files[file]), el("table", "listing",
		numbers.map(number => el("tr", number === line ? "marked" : "",
			el("td", "line", String(number)), el("td", "wide", codeLine(lines[number]))))));
}
