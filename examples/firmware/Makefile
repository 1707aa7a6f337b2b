BUILD ?= build
# Where Debian's arduino-core-avr and libsimavr-dev put their headers.
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
SIMAVR ?= /usr/include/simavr

WARNINGS = -Wall -Wextra -Werror
FLAGS = -std=c11 -Os $(WARNINGS)

.PHONY: uno nucleo sketch simulator check

uno: | $(BUILD)
	avr-gcc $(FLAGS) -mmcu=atmega328p -o $(BUILD)/uno.elf protocol.c uno.c
	avr-objcopy -O ihex $(BUILD)/uno.elf $(BUILD)/uno.hex

nucleo: | $(BUILD)
	arm-none-eabi-gcc $(FLAGS) -mcpu=cortex-m4 -mthumb -ffreestanding -nostdlib -T nucleo.ld -o $(BUILD)/nucleo.elf protocol.c nucleo.c

# The Arduino tools want a folder with the sketch's name.
sketch:
	mkdir -p $(BUILD)/sketch
	cp sketch.ino protocol.c protocol.h $(BUILD)/sketch

simulator: | $(BUILD)
	$(CC) -O2 $(WARNINGS) -isystem $(SIMAVR) -o $(BUILD)/simulator simulator.c -lsimavr -lutil

# It needs neither ARM's nor Espressif's compiler, which are large: those two ports go through the others.
# The structs of nucleo.c mirror registers, used or not.
check: uno simulator
	$(CC) $(FLAGS) -Wconversion -ffreestanding -fsyntax-only protocol.c nucleo.c
	avr-g++ -std=gnu++11 -Os $(WARNINGS) -mmcu=atmega328p -DF_CPU=16000000L -fsyntax-only \
		-I $(ARDUINO)/cores/arduino -I $(ARDUINO)/variants/standard -x c++ sketch.ino
	cppcheck --quiet --error-exitcode=1 --inline-suppr --enable=warning,style,performance,portability \
		--suppress=unusedStructMember:nucleo.c *.c

$(BUILD):
	mkdir -p $@
