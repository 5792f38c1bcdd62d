#!/usr/bin/env bats
# The built-in board has every device that the kernel's default device tree names.
load ../helpers

@test "Linux boots without a configuration, and input typed before it started reaches its console" {
	sim -q --timing=off "$GUESTS/vmlinux" <<<'typed long before the driver was ready' |
		tr -d '\r' >console
	grep -qx 'init: ok' console
	grep -qx 'typed long before the driver was ready' console
}
