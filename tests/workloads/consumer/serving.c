/* Serves its own statistics until the end of its input. */
#include <gcmeter/exporter.h>
#include <stdio.h>

int main(int argc, char** argv) {
  gcmeter_init(NULL);
  gcmeter_record_alloc_size(gcmeter_alloc_type_standard(GCMETER_ALLOC_TLAB), 1024);

  char error[200];
  const gcmeter_exporter_options options = {
      .size = sizeof options, .listen_address = argv[argc - 1], .error = error, .error_size = sizeof error};
  gcmeter_exporter* const exporter = gcmeter_exporter_start(&options);
  if (exporter == NULL) return fprintf(stderr, "%s\n", error) > 0;
  fprintf(stderr, "http://127.0.0.1:%d\n", gcmeter_exporter_port(exporter));
  getchar();
  gcmeter_exporter_stop(exporter);
  return 0;
}
