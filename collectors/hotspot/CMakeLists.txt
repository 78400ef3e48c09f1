gcmeter_folder_library(gcmeter_hotspot gcmeter_collectors absl::node_hash_map)

add_subdirectory(log)
add_subdirectory(jfr)
add_subdirectory(recorded)
add_subdirectory(live)
