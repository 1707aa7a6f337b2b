/* Reef's board protocol: one JSON request a line, one JSON reply a line. It needs no C library and no heap. */
#ifndef REEF_PROTOCOL_H
#define REEF_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A port passes on each byte that it receives. If it can tell, it passes REEF_LOST where bytes went
 * missing or were damaged, so that what is left of "13" can't set pin 1. */
#define REEF_LOST '\0'
void reef_receive(char byte);

/* A port provides the rest. The pins that it is given are ones for which board_has_pin holds. */
void board_send(char byte);
bool board_has_pin(uint8_t pin);
/* The pin of the LED, or -1. */
int board_led(void);
/* It leaves an output as it is. */
bool board_read(uint8_t pin);
/* It makes the pin an output. It returns false if the pin can't be one. */
bool board_write(uint8_t pin, bool high);

#ifdef __cplusplus
}
#endif

#endif
