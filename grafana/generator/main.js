// Writes the dashboards into the folder named on the command line.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { allocation } from './allocation.js';
import { fleet } from './fleet.js';
import { processView } from './process.js';

for (const builder of [fleet, processView, allocation]) {
  const dashboard = builder.build();
  dashboard.panels?.forEach((panel, index) => (panel.id = index + 1));
  for (const link of dashboard.links ?? []) delete link.placement; // The SDK's default hides links in a menu.
  writeFileSync(join(process.argv[2], `${dashboard.uid}.json`), `${JSON.stringify(dashboard, null, 2)}\n`);
}
