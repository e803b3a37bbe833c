/* Compiled with the flags of one of the project's files. The checks that it then calls are those that the flags keep.
 */
int pawl_canary(int* pointer, int number) {
  int table[2] = {0, 1};
  *pointer += table[number] + number / *pointer + (number << *pointer);
  return *pointer;
}
