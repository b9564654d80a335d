// LLVM's libraries are not instrumented, so they would not undo the poisoning
// that their headers do here.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0";
}
