/* An Uno in simavr, on a pseudo-terminal.
 *
 *     simulator uno.elf LINK
 *
 * LINK becomes a link to the terminal, as /dev/serial/by-id has them. Each change of an output is
 * printed as "pin 13 = 1", and such a line on stdin drives an input. It ends with its stdin. */
#include <avr_ioport.h>
#include <avr_uart.h>
#include <poll.h>
#include <pty.h>
#include <sim_avr.h>
#include <sim_elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* BURST instructions are time for a reply, so that the simulator can rest between requests. */
enum { PINS = 20, BURST = 1000, BURSTS_AWAKE = 3000 };

static avr_t *avr;
static int terminal;
static bool uart_full;
static int awake = BURSTS_AWAKE;

static char port_of(int pin) { return pin < 8 ? 'D' : pin < 14 ? 'B' : 'C'; }

static int bit_of(int pin) { return pin < 8 ? pin : pin < 14 ? pin - 8 : pin - 14; }

static avr_irq_t *uart(int signal) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), signal); }

/* cppcheck-suppress constParameter ; simavr sets the type. */
static void on_uart(avr_irq_t *irq, uint32_t value, void *unused) {
    (void)unused;
    const char byte = (char)value;
    if (irq != uart(UART_IRQ_OUTPUT)) {
        uart_full = irq == uart(UART_IRQ_OUT_XOFF) && value != 0;
    } else if (write(terminal, &byte, 1) == 1) {
        awake = BURSTS_AWAKE;
    }
}

/* It reads the simulated chip's own registers, whatever the firmware claims. */
static void print_outputs(void) {
    static int shown[PINS]; /* 0 for an input, or 1 more than the level. */
    for (int pin = 2; pin < PINS; pin++) {
        avr_ioport_state_t state;
        avr_ioctl(avr, AVR_IOCTL_IOPORT_GETSTATE(port_of(pin)), &state);
        const int now = (state.ddr >> bit_of(pin) & 1) * (1 + (state.port >> bit_of(pin) & 1));
        if (now != shown[pin] && now > 0) {
            printf("pin %d = %d\n", pin, now - 1);
        }
        shown[pin] = now;
    }
}

static bool drive_input(void) {
    char line[64];
    int pin, level;
    if (fgets(line, sizeof line, stdin) == NULL) {
        return false;
    }
    if (sscanf(line, "pin %2d = %1d", &pin, &level) == 2 && pin >= 2 && pin < PINS) {
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port_of(pin)), bit_of(pin)), level != 0);
        printf("input %d = %d\n", pin, level != 0);
    }
    return true;
}

static bool start_chip(const char *file) {
    static elf_firmware_t firmware;
    avr = avr_make_mcu_by_name("atmega328p");
    if (avr == NULL || avr_init(avr) != 0 || elf_read_firmware(file, &firmware) != 0) {
        return false;
    }
    firmware.frequency = 16000000;
    avr_load_firmware(avr, &firmware);
    uint32_t flags = 0; /* By default it prints what is sent, and sleeps at each poll. */
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(uart(UART_IRQ_OUTPUT), on_uart, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XON), on_uart, NULL);
    avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), on_uart, NULL);
    return true;
}

static bool step(void) {
    for (int i = 0; i < BURST; i++) {
        if (avr_run(avr) == cpu_Crashed) {
            return false;
        }
    }
    print_outputs();
    struct pollfd inputs[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = terminal, .events = POLLIN}};
    poll(inputs, 2, --awake > 0 ? 0 : -1);
    char byte;
    if (inputs[1].revents != 0 && !uart_full && read(terminal, &byte, 1) == 1) {
        avr_raise_irq(uart(UART_IRQ_INPUT), (uint8_t)byte);
        awake = BURSTS_AWAKE;
    }
    return inputs[0].revents == 0 || drive_input();
}

int main(int argc, char **argv) {
    int device; /* It stays open, or the terminal would hang up each time that Reef closes it. */
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc != 3 || !start_chip(argv[1])) {
        fputs("usage: simulator uno.elf LINK\n", stderr);
        return 2;
    }
    if (openpty(&terminal, &device, NULL, NULL, NULL) != 0 || symlink(ttyname(device), argv[2]) != 0) {
        perror(argv[2]);
        return 1;
    }
    puts("ready");
    while (step()) {
    }
    return unlink(argv[2]) != 0;
}
