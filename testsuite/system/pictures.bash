# Guests in C on the examples' start-up code, and the pixels that they show.

# compile OUT.elf SOURCE [GCC-ARGUMENT...]
compile() {
	or1k-elf-gcc -O2 -g -Wall -Wextra -Werror -nostdlib -ffreestanding -o "$1" \
		-Wl,-Ttext=0,-e,0x100,--no-warn-rwx-segments "$SRCDIR/testsuite/examples/start.S" "${@:2}" -lgcc
}

# pixel FILE.bmp X Y: its colour as rrggbb, with Y counted from the top.
pixel() {
	perl -0777 -ne 'BEGIN { ($x, $y) = splice @ARGV, 1 }
		($magic, $size, $start, $width, $height, $bits) = unpack "a2 V x4 V x4 V V x2 v", $_;
		die "not a whole BMP file\n" unless $magic eq "BM" && $size == length;
		$at = $start + ($height - 1 - $y) * (($width * $bits / 8 + 3) & ~3) + $x * $bits / 8;
		$at = 54 + 4 * ord substr $_, $at, 1 if $bits == 8;
		print unpack "H6", scalar reverse substr $_, $at, 3' "$@"
}

# shows FILE.bmp X Y COLOUR
shows() {
	local found
	found=$(pixel "${@:1:3}")
	[[ $found == "$4" ]] || { echo "$1 has $found at $2, $3" && false; }
}
