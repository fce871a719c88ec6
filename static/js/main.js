// What every page loads. Each module attaches itself to the elements that it names.

import "./approval.js";
import "./chat.js";
import "./click-shield.js";
import "./copy.js";
import "./detail.js";
import "./dialog.js";
import "./filters.js";
import "./forms.js";
import "./graph/view.js";
import "./list-rows.js";
import "./live.js";
import "./menu.js";
import "./schedule-zone.js";
import "./sends.js";
import "./tenant.js";
import "./time.js";
