/* Building blocks. Strings become text nodes and are never parsed as markup. */
"use strict";

/** @typedef {Node | string} Child */

/** @param {string} id */
function elementById(id) {
	const element = document.getElementById(id);

	if (!element)
		throw new Error(`the page has no element ${id}`);
	return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, String(value));
	for (const child of children)
		element.append(child);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} children
 */
function card(title, controls, ...children) {
	return html("section", { class: "card" },
		html("div", { class: "heading" }, html("h2", {}, title), ...controls), ...children);
}

/** @param {Child[]} children */
function hint(...children) {
	return html("p", { class: "hint" }, ...children);
}

/** @param {string} text */
function muted(text) {
	return html("span", { class: "muted" }, text);
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function button(label, action) {
	const element = html("button", { type: "button" }, label);

	element.addEventListener("click", action);
	return element;
}

/**
 * @param {string} text
 * @param {"" | "danger"} kind
 */
function notice(text, kind = "") {
	return html("p", { class: `notice ${kind}` }, text[0].toUpperCase() + text.slice(1));
}

/**
 * A command to copy, which reads the same files as the page did. One click selects all of it.
 * @param {string} text the program's name and its other arguments
 */
function command(text) {
	const inputs = rowsOf("inputs").map(row => ` ${row.option} ${shellWord(String(row.value))}`).join("");

	return html("code", { class: "command" }, text.replace(/^\S+/, program => program + inputs));
}

/** @param {string} name of a variable of theme.css */
function themeValue(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * The name of the theme's colour for a series.
 * @param {number} number
 */
function seriesColour(number) {
	return `series-${number % 12}`;
}

/**
 * @param {string} colour a variable of theme.css
 * @param {Child[]} label
 */
function legendEntry(colour, ...label) {
	return html("span", {}, html("span", { class: "swatch", style: `background: var(--${colour})` }), ...label);
}
