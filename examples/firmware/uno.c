/* The Arduino Uno, with no framework. Pins have the header's numbers: 2 to 13, and 14 to 19 for A0 to A5. */
#include <avr/io.h>

#include "protocol.h"

typedef struct {
    volatile uint8_t *level, *direction, *output;
    uint8_t bit;
} Pin;

static Pin locate(uint8_t pin) {
    if (pin < 8) {
        return (Pin){&PIND, &DDRD, &PORTD, (uint8_t)(1U << pin)};
    }
    if (pin < 14) {
        return (Pin){&PINB, &DDRB, &PORTB, (uint8_t)(1U << (pin - 8))};
    }
    return (Pin){&PINC, &DDRC, &PORTC, (uint8_t)(1U << (pin - 14))};
}

/* Pins 0 and 1 carry the protocol. */
bool board_has_pin(uint8_t pin) { return pin >= 2 && pin <= 19; }

int board_led(void) { return 13; }

bool board_read(uint8_t pin) {
    const Pin p = locate(pin);
    return (*p.level & p.bit) != 0;
}

bool board_write(uint8_t pin, bool high) {
    const Pin p = locate(pin);
    *p.output = (uint8_t)(high ? *p.output | p.bit : *p.output & ~p.bit);
    *p.direction |= p.bit;
    return true;
}

void board_send(char byte) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)byte;
}

int main(void) {
    UCSR0A = _BV(U2X0);
    UBRR0 = 16; /* 16 MHz / 8 / 17 is the nearest to 115200 baud. */
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    for (;;) {
        loop_until_bit_is_set(UCSR0A, RXC0);
        if ((UCSR0A & (_BV(DOR0) | _BV(FE0))) != 0) {
            reef_receive(REEF_LOST);
        }
        reef_receive((char)UDR0);
    }
}
