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

/** @param {string} text */
function hint(text) {
	return html("p", { class: "hint" }, text);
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
 * Buttons of which one is pressed.
 * @param {string[]} labels
 * @param {(label: string) => void} choose
 */
function choices(labels, choose, initial = labels[0]) {
	const buttons = labels.map(label => button(label, () => {
		press(label);
		choose(label);
	}));

	/** @param {string} label */
	function press(label) {
		buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(labels[i] === label)));
	}

	press(initial);
	return html("span", { class: "choices" }, ...buttons);
}

/**
 * @param {string} label
 * @param {(lowerCaseText: string) => void} search
 */
function searchBox(label, search) {
	const input = html("input", { type: "search", placeholder: label, "aria-label": label });

	input.addEventListener("input", () => search(input.value.toLowerCase()));
	return input;
}

/** @param {number} number */
function seriesColour(number) {
	return `var(--series-${number % 9})`;
}

/**
 * @param {string} colour
 * @param {Child[]} label
 */
function legendEntry(colour, ...label) {
	return html("span", {}, html("span", { class: "swatch", style: `background: ${colour}` }), ...label);
}

/** @typedef {{title: string, lines: string[][]}} Tip Each line is a label and a value. */

function hideTooltip() {
	elementById("tooltip").hidden = true;
}

/**
 * @param {MouseEvent} event
 * @param {Tip} tip
 */
function showTooltip(event, tip) {
	const box = elementById("tooltip");
	/** @type {(at: number, size: number, room: number) => string} */
	const beside = (at, size, room) =>
		Math.max(0, at + size + 30 < room ? at + 14 : at - size - 14) + "px";

	box.replaceChildren(html("strong", {}, tip.title),
		...tip.lines.map(([label, value]) => html("div", {}, muted(label), " ", value)));
	box.hidden = false;
	box.style.left = "0";
	box.style.top = beside(event.clientY, box.offsetHeight, innerHeight);
	box.style.left = beside(event.clientX, box.offsetWidth, innerWidth);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {(event: MouseEvent) => Tip | null} describe
 */
function withTooltip(element, describe) {
	element.addEventListener("mousemove", event => {
		const tip = event instanceof MouseEvent && describe(event);

		if (tip)
			showTooltip(event, tip);
		else
			hideTooltip();
	});
	element.addEventListener("mouseleave", hideTooltip);
	return element;
}
