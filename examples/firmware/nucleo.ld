/* The STM32F401RE's memory, which the F411RE has too. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 512K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 96K
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) } > RAM
    .bss : ALIGN(4) { bss_start = .; *(.bss*) . = ALIGN(4); } > RAM
}
bss_size = SIZEOF(.bss);
stack_top = ORIGIN(RAM) + LENGTH(RAM);
ASSERT(SIZEOF(.data) == 0, "reset() copies no initial values: make the variable const, or let it start as zero")
