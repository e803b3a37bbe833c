/* Compiled with the flags of one of the project's files. The checks that it then calls are those that the flags keep.
 */
#include <stdbool.h>

void pawl_takes(void* pointer) __attribute__((nonnull));

int pawl_canary(int* pointer, int number, double wide, float narrow, unsigned natural, const bool* flag) {
  int table[2] = {0, 1};
  *pointer += table[number] + number / *pointer + (number << *pointer);
  signed char small = number; /* NOLINT */
  pawl_takes(pointer + number);
  return (int)wide + (narrow / narrow > 0) + (int)(natural - 1) + *flag + __builtin_clz(natural) + small;
}
