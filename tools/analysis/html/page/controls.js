/* Elements that show a part of the state (state.js), and change it. */
"use strict";

/**
 * A part of the page that is made anew when the state that it read changes.
 * @param {() => Child[]} build
 */
function live(build) {
	const element = html("div", { class: "live" });

	watch(element, () => element.replaceChildren(...build()));
	return element;
}

/**
 * Its address is renewed whenever it could be copied or opened in another tab.
 * @param {Changes} changes
 * @param {Child[]} children
 */
function link(changes, ...children) {
	const element = html("a", {}, ...children);
	const renew = () => element.setAttribute("href", addressOf(changedState(changes)));

	renew();
	for (const type of ["pointerenter", "pointerdown", "focus"])
		element.addEventListener(type, renew);
	element.addEventListener("click", event => {
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		if (changes.view && changes.view !== state.get("view"))
			scrollTo(0, 0);
		setState(changes);
	});
	return element;
}

/**
 * Buttons of which one is pressed.
 * @param {string} key
 * @param {string[]} labels
 */
function choices(key, labels, fallback = labels[0]) {
	const buttons = labels.map(label => fill(
		button(label, () => setState({ [key]: label === fallback ? null : label })), { id: `${key}:${label}` }, []));
	const element = html("span", { class: "choices", role: "group" }, ...buttons);

	watch(element, () => buttons.forEach((each, i) =>
		each.setAttribute("aria-pressed", String(labels[i] === choiceParam(key, labels, fallback)))));
	return element;
}

/**
 * @param {string} key
 * @param {string} label
 */
function searchBox(key, label) {
	const input = html("input", { id: key, type: "search", placeholder: label, "aria-label": label });

	watch(input, () => {
		if (input.value !== param(key))
			input.value = param(key);
	});
	input.addEventListener("input", () => setState({ [key]: input.value }, key));
	return input;
}

/**
 * A list to choose from, if there is a choice.
 * @param {string} key
 * @param {string} label
 * @param {string[]} values
 */
function selectBox(key, label, values) {
	const select = html("select", { id: key }, html("option", { value: "" }, "all"));

	if (values.length < 2)
		return [];
	fill(select, {}, values.map(value => html("option", { value }, value)));
	watch(select, () => {
		select.value = param(key);
	});
	select.addEventListener("change", () => setState({ [key]: select.value }, key));
	return [html("label", {}, muted(`${label} `), select)];
}

/**
 * Content that is built only while it is open.
 * @param {string} key
 * @param {string} label
 * @param {() => Child[]} build
 */
function disclosure(key, label, build) {
	return live(() => [
		fill(button(label, () => setState({ [key]: param(key) ? null : "open" })),
			{ id: key, class: "disclosure", "aria-expanded": String(Boolean(param(key))) }, []),
		...param(key) ? build() : [],
	]);
}
