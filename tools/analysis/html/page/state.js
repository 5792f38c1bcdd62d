/*
 * The page's one state: every choice of the reader's, as text by key. It lives in the address, as
 * #VIEW?KEY=VALUE&..., so Back, a reload and a link all restore it. Whatever reads a key inside
 * `watch` runs again when that key changes.
 */
"use strict";

/** @typedef {Record<string, string | number | null>} Changes Null or "" removes a key. */
/** @typedef {{element: Element, update: () => void, keys: Set<string>}} Watcher */

/** In milliseconds. Browsers refuse to change the address more than about ten times a second. */
const ADDRESS_PAUSE = 120;

function readAddress() {
	const [view, ...query] = location.hash.slice(1).split("?");

	return new Map([...new URLSearchParams(query.join("?")), ["view", view]]);
}

let state = readAddress();

/** @type {Set<Watcher>} Outer ones come before those that they made. */
const watchers = new Set();
/** @type {Watcher | null} */
let runningWatcher = null;
let lastGesture = "";
let addressTimer = 0;

/** @param {Changes} changes */
function changedState(changes) {
	const next = new Map(state);

	for (const [key, value] of Object.entries(changes)) {
		if (value === null || value === "")
			next.delete(key);
		else
			next.set(key, String(value));
	}
	return next;
}

/** @param {Map<string, string>} values */
function addressOf(values) {
	const query = String(new URLSearchParams([...values].filter(([key]) => key !== "view")));

	return `#${values.get("view") || ""}${query && "?"}${query}`;
}

/** @param {string} key */
function param(key, fallback = "") {
	if (runningWatcher)
		runningWatcher.keys.add(key);
	return state.get(key) || fallback;
}

/**
 * @param {string} key
 * @param {number} fallback also for a value that is no count
 */
function countParam(key, fallback) {
	const value = Number(param(key, "none"));

	return Number.isInteger(value) && value >= 0 ? value : fallback;
}

/**
 * @param {string} key
 * @param {string[]} allowed
 */
function choiceParam(key, allowed, fallback = allowed[0]) {
	return allowed.includes(param(key)) ? param(key) : fallback;
}

/** @param {Watcher} watcher */
function runWatcher(watcher) {
	const outer = runningWatcher;

	runningWatcher = watcher;
	watcher.keys.clear();
	try {
		watcher.update();
	} finally {
		runningWatcher = outer;
	}
}

/**
 * Runs `update` now, and again for as long as the element is in the page.
 * @param {Element} element
 * @param {() => void} update
 */
function watch(element, update) {
	const watcher = { element, update, keys: new Set() };

	watchers.add(watcher);
	runWatcher(watcher);
	return watcher;
}

/**
 * A control that is made anew keeps the focus if it has an id.
 * @param {Map<string, string>} next
 */
function adoptState(next) {
	const before = state;
	const focused = document.activeElement;

	state = next;
	for (const watcher of [...watchers]) {
		if (!watcher.element.isConnected)
			watchers.delete(watcher);
		else if ([...watcher.keys].some(key => before.get(key) !== next.get(key)))
			runWatcher(watcher);
	}
	if (focused && !focused.isConnected)
		(document.getElementById(focused.id) || elementById("view")).focus({ preventScroll: true });
}

function flushAddress() {
	if (addressTimer)
		history.replaceState(null, "", addressOf(state));
	clearTimeout(addressTimer);
	addressTimer = 0;
}

/**
 * @param {Changes} changes
 * @param {string} gesture names changes that make one step of the history, as typing does
 */
function setState(changes, gesture = "") {
	const next = changedState(changes);

	if (addressOf(next) === addressOf(state))
		return;
	if (gesture && gesture === lastGesture) {
		addressTimer = addressTimer || setTimeout(flushAddress, ADDRESS_PAUSE);
	} else {
		flushAddress();
		history.pushState(null, "", addressOf(next));
	}
	lastGesture = gesture;
	adoptState(next);
}

addEventListener("popstate", () => {
	clearTimeout(addressTimer);
	addressTimer = 0;
	lastGesture = "";
	adoptState(readAddress());
});
