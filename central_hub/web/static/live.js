// The live page. Each panel puts itself on it, in this order.
import "./panels/header.js";
import "./panels/road.js";
import "./panels/faults.js";
import "./panels/congestion.js";
import "./panels/figures.js";
import "./panels/counts.js";
import "./panels/downloads.js";
import "./panels/alerts.js";
import "./panels/vehicles.js";
