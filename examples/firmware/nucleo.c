/* The Nucleo-F401RE and F411RE, with no framework. Pins have the Arduino header's numbers, D2 to D15.
 * The protocol is on USART2, which the ST-LINK offers as a serial port. */
#include "protocol.h"

typedef struct {
    uint32_t mode, type, speed, pull, input, output, set_reset, lock, function_low;
} Gpio;

typedef struct {
    uint32_t status, data, baud, control;
} Usart;

#define RCC_AHB1ENR (*(volatile uint32_t *)0x40023830UL)
#define RCC_APB1ENR (*(volatile uint32_t *)0x40023840UL)
#define GPIOA ((volatile Gpio *)0x40020000UL)
#define GPIOB ((volatile Gpio *)0x40020400UL)
#define GPIOC ((volatile Gpio *)0x40020800UL)
#define USART2 ((volatile Usart *)0x40004400UL)

enum { CLOCK_GPIO_ABC = 7, CLOCK_USART2 = 1 << 17 };
enum { MODE_OUTPUT = 1, MODE_FUNCTION = 2, FUNCTION_USART2 = 7 };
enum { FRAMING_ERROR = 1 << 1, OVERRUN = 1 << 3, RECEIVED = 1 << 5, CAN_SEND = 1 << 7 };
enum { ENABLE_RECEIVER = 1 << 2, ENABLE_SENDER = 1 << 3, ENABLE_USART = 1 << 13 };

typedef struct {
    volatile Gpio *port;
    uint8_t bit;
} Pin;

static const Pin pins[] = {
    {GPIOA, 3}, {GPIOA, 2}, {GPIOA, 10}, {GPIOB, 3}, {GPIOB, 5}, {GPIOB, 4}, {GPIOB, 10}, {GPIOA, 8},
    {GPIOA, 9}, {GPIOC, 7}, {GPIOB, 6},  {GPIOA, 7}, {GPIOA, 6}, {GPIOA, 5}, {GPIOB, 9},  {GPIOB, 8},
};

static void set_mode(Pin p, uint32_t mode) { p.port->mode = (p.port->mode & ~(3U << 2 * p.bit)) | mode << 2 * p.bit; }

/* D0 and D1 carry the protocol. */
bool board_has_pin(uint8_t pin) { return pin >= 2 && pin < sizeof pins / sizeof pins[0]; }

int board_led(void) { return 13; }

bool board_read(uint8_t pin) { return (pins[pin].port->input >> pins[pin].bit & 1U) != 0; }

bool board_write(uint8_t pin, bool high) {
    pins[pin].port->set_reset = 1U << (pins[pin].bit + (high ? 0 : 16));
    set_mode(pins[pin], MODE_OUTPUT);
    return true;
}

void board_send(char byte) {
    while ((USART2->status & CAN_SEND) == 0) {
    }
    USART2->data = (uint8_t)byte;
}

static void start_usart(void) {
    RCC_AHB1ENR |= CLOCK_GPIO_ABC;
    RCC_APB1ENR |= CLOCK_USART2;
    for (int pin = 0; pin < 2; pin++) {
        GPIOA->function_low |= (uint32_t)FUNCTION_USART2 << 4 * pins[pin].bit;
        set_mode(pins[pin], MODE_FUNCTION);
    }
    USART2->baud = 139; /* The chip starts at 16 MHz, and that over 115200 baud. */
    USART2->control = ENABLE_USART | ENABLE_SENDER | ENABLE_RECEIVER;
}

/* nucleo.ld places these. */
extern uint32_t bss_start[], bss_size[], stack_top[];

void reset(void) {
    for (uintptr_t i = 0; i < (uintptr_t)bss_size / sizeof bss_start[0]; i++) {
        bss_start[i] = 0;
    }
    start_usart();
    for (;;) {
        const uint32_t status = USART2->status;
        if ((status & (OVERRUN | FRAMING_ERROR)) != 0) {
            reef_receive(REEF_LOST);
        }
        if ((status & (RECEIVED | OVERRUN)) != 0) {
            reef_receive((char)USART2->data);
        }
    }
}

__attribute__((section(".vectors"), used)) static const struct {
    const uint32_t *stack;
    void (*start)(void);
} vectors = {.stack = stack_top, .start = reset};
