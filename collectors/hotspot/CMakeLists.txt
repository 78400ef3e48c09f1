gcmeter_folder_library(gcmeter_hotspot gcmeter_collectors)

add_subdirectory(log)
add_subdirectory(jfr)
add_subdirectory(recorded)
add_subdirectory(live)
