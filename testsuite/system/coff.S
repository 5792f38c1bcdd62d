/* An or32 COFF executable, spelt out. It reports a word of its data and one of its .bss. */
	.macro	section name, address, size, offset, flags
1:	.ascii	"\name"
	.org	1b + 8
	.long	\address, \address, \size, \offset, 0, 0, 0, \flags
	.endm

	.macro	symbol value, section, class, auxiliaries=0
	.long	\value
	.short	\section, 0
	.byte	\class, \auxiliaries
	.space	18 * \auxiliaries, 'x'
	.endm

file:	.short	0x017a, 4
	.long	0, symbols - file, 4
	.short	28, FLAGS
	.space	28
	section	.text, 0x100, data-text, text-file, 0x20
	section	.data, 0x2000, 4, data-file, 0x40
	section	.bss, 0x3000, 4, 0, 0x80
	section	.comment, 0x100, 4, data-file, 0x200

text:	l.lwz	r3, 0x2000(r0)
	l.nop	2
	l.lwz	r3, 0x3000(r0)
	l.nop	2
	l.j	.
	l.nop
data:	.long	0xc0ffc0ff

symbols:
	.ascii	"_eight__"
	symbol	0x100, 1, 2, 1
	.long	0, 4
	symbol	0x110, 1, 2
	.ascii	".text\0\0\0"
	symbol	0x100, 1, 3
strings:
	.long	end - strings
	.asciz	"_a_name_too_long_for_its_entry"
end:
