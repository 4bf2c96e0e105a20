"use strict";(self.rspackChunkdeerflow_nb=self.rspackChunkdeerflow_nb||[]).push([[0],{14(e,t,n){var a=n(15),r=n.n(a),l=n(16),o=(n.n(l))()(r());o.push([e.id,`/* Buttons, fields and messages. Every colour is the theme's. */

.jp-Button.dfs-button {
  flex: none;
  max-width: 100%;
  min-height: 24px;
  padding: 2px 10px;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: inherit;
  overflow-wrap: anywhere;
  cursor: pointer;
}
.jp-Button.dfs-button:hover {
  background: var(--jp-layout-color2);
}
.jp-Button.dfs-primary,
.jp-Button.dfs-primary:hover {
  border-color: transparent;
  background: var(--jp-accept-color-normal, var(--jp-brand-color1));
  color: var(--jp-accept-color-foreground, white);
}
.jp-Button.dfs-primary:hover:enabled {
  background: var(--jp-accept-color-hover, var(--jp-brand-color0));
}
.jp-Button.dfs-icon-button {
  min-width: 0;
  min-height: 0;
  display: flex;
  flex: none;
  align-items: center;
  justify-content: center;
  width: 24px;
  height: 24px;
  padding: 0;
  border: 0;
  background: none;
  cursor: pointer;
}
.jp-Button.dfs-icon-button:hover {
  background: var(--jp-layout-color2);
}
.dfs-row:hover .jp-Button.dfs-icon-button:hover {
  background: var(--jp-layout-color3);
}
.dfs button:disabled {
  opacity: 0.5;
  cursor: default;
}
:is(.dfs, .dfs-fix) :is(button, a, summary, select, [type="checkbox"]):focus-visible {
  outline: 2px solid var(--jp-brand-color1);
  outline-offset: -2px;
}
.dfs :is(button.dfs-primary, input[type="checkbox"]):focus-visible {
  outline-offset: 1px;
}
.dfs-link {
  padding: 0;
  border: 0;
  background: none;
  color: var(--jp-content-link-color);
  font: inherit;
  cursor: pointer;
}
.dfs-buttons {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px;
}
.dfs .jp-switch {
  flex: none;
  height: 24px;
  padding: 0 2px;
  background: none;
  cursor: pointer;
}
.dfs .jp-switch-track {
  margin: 0;
}
.dfs .jp-switch[aria-checked="true"] .jp-switch-track {
  background: var(--jp-brand-color1);
}

.dfs-field {
  display: flex;
  flex-direction: column;
  gap: 3px;
}
.dfs-input,
.dfs .jp-HTMLSelect.jp-DefaultStyle select,
.dfs .dfs-search input {
  width: 100%;
  min-height: 26px;
  padding: 3px 7px;
  border: var(--jp-border-width) solid var(--jp-input-border-color);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
  box-shadow: none;
  color: var(--jp-ui-font-color1);
  font: inherit;
  resize: vertical;
}
.dfs .jp-HTMLSelect {
  margin: 0;
  padding: 0;
  min-width: 0;
}
.dfs .jp-HTMLSelect.jp-DefaultStyle select {
  height: 26px;
  margin: 0;
  padding: 0 24px 0 7px;
  text-overflow: ellipsis;
}
.dfs .dfs-search input {
  height: 28px;
  padding-right: 28px;
}
.dfs .dfs-search {
  margin: 8px 12px 4px;
}
.dfs .dfs-search .jp-InputGroupAction {
  padding: 5px;
}
.dfs-input:focus,
.dfs .dfs-search input:focus {
  border-color: var(--jp-brand-color1);
  outline: none;
  box-shadow: none;
}
.dfs :is(input, textarea)::placeholder {
  color: var(--jp-ui-font-color2);
  font-size: inherit;
  opacity: 0.8;
  text-transform: none;
}
.dfs-check {
  display: flex;
  flex: none;
  align-items: center;
  gap: 5px;
  cursor: pointer;
}
.dfs-check input {
  margin: 0;
  accent-color: var(--jp-brand-color1);
}

.dfs .dfs-notice {
  margin: 8px 12px;
  padding: 1px 0 1px 8px;
  border-left: 3px solid var(--jp-border-color1);
  white-space: pre-line;
}
.dfs .dfs-info {
  color: var(--jp-ui-font-color2);
}
.dfs .dfs-success {
  border-color: var(--jp-success-color1);
}
.dfs .dfs-warning {
  border-color: var(--jp-warn-color1);
}
.dfs .dfs-error {
  border-color: var(--jp-error-color1);
}
.dfs .dfs-empty {
  margin: 8px 12px;
  color: var(--jp-ui-font-color2);
}
.dfs .dfs-placeholder {
  margin: 24px 16px 12px;
  text-align: center;
}
.dfs-placeholder h3 {
  margin: 0 0 6px;
  color: var(--jp-ui-font-color1);
  font-size: var(--jp-ui-font-size2);
  font-weight: 400;
}
/* A quick answer never shows it. */
.dfs-loading {
  animation: dfs-appear 0.2s 0.3s backwards;
}
@keyframes dfs-appear {
  from {
    opacity: 0;
  }
}

.dfs-dot {
  display: inline-block;
  flex: none;
  width: 8px;
  height: 8px;
  border-radius: 50%;
  background: var(--jp-layout-color3);
}
.dfs-dot[data-status="completed"] {
  background: var(--jp-success-color1);
}
.dfs-dot[data-status="running"] {
  background: var(--jp-brand-color1);
}
.dfs-dot:is([data-status="waiting"], [data-status="limit"]) {
  background: var(--jp-warn-color1);
}
.dfs-dot:is([data-status="failed"], [data-status="killed"]) {
  background: var(--jp-error-color1);
}
`,""]),n.d(t,{},{A:o})},17(e,t,n){var a=n(15),r=n.n(a),l=n(16),o=(n.n(l))()(r());o.push([e.id,`/* The panel, its tabs, sections and lists. */

.dfs {
  display: flex;
  flex-direction: column;
  min-width: var(--jp-sidebar-min-width, 250px);
  background: var(--jp-layout-color1);
  color: var(--jp-ui-font-color1);
  font: var(--jp-ui-font-size1) / 1.4 var(--jp-ui-font-family);
  overflow-wrap: anywhere;
  container-type: inline-size;
}
[data-jp-theme-light="false"] .dfs {
  color-scheme: dark;
}
.dfs * {
  box-sizing: border-box;
}
.dfs [hidden] {
  display: none;
}
.dfs :where(p, ul, ol, dl, dd, pre) {
  margin: 0;
}
.dfs :where(ul, ol):where(:not(.dfs-answer *)) {
  padding: 0;
  list-style: none;
}
.dfs small {
  color: var(--jp-ui-font-color2);
  font-size: calc(var(--jp-ui-font-size1) - 1.5px);
}
.dfs small:empty {
  display: none;
}
.dfs code,
.dfs pre {
  font: calc(var(--jp-ui-font-size1) - 1px) / 1.4 var(--jp-code-font-family);
}
.dfs pre {
  max-height: 20em;
  padding: 6px 8px;
  overflow: auto;
  background: var(--jp-cell-editor-background);
  white-space: pre-wrap;
}
.dfs-clipped {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.dfs-tabs {
  display: flex;
  flex: none;
  border-bottom: var(--jp-border-width) solid var(--jp-border-color1);
  overflow-x: auto;
}
.dfs-tabs button {
  position: relative;
  flex: auto;
  height: 31px;
  padding: 0 3px;
  border: 0;
  background: none;
  color: var(--jp-ui-font-color2);
  font: inherit;
  white-space: nowrap;
  cursor: pointer;
}
.dfs-tabs button:hover {
  background: var(--jp-layout-color2);
}
.dfs-tabs [aria-selected="true"] {
  box-shadow: inset 0 -2px var(--jp-brand-color1);
  color: var(--jp-ui-font-color0);
}
@container (max-width: 300px) {
  .dfs-tabs button {
    padding: 0 2px;
    font-size: var(--jp-ui-font-size0);
  }
}
.dfs-tabs [data-waiting="true"]::after,
.lm-TabBar-tab.dfs-tab-waiting::after {
  content: "";
  position: absolute;
  top: 3px;
  right: 0;
  width: 7px;
  height: 7px;
  border-radius: 50%;
  background: var(--jp-warn-color1);
}
.lm-TabBar-tab.dfs-tab-waiting {
  position: relative;
}
.lm-TabBar-tab.dfs-tab-waiting::after {
  top: 8px;
  right: 3px;
  width: 9px;
  height: 9px;
}

#dfs-body {
  flex: 1;
  min-height: 0;
}
.dfs-page {
  height: 100%;
  padding-bottom: 12px;
  overflow: hidden auto;
}
.dfs-block {
  display: flex;
  flex-direction: column;
  gap: 8px;
  padding: 10px 12px;
}
.dfs-block > .dfs-button {
  align-self: flex-start;
}
.dfs .dfs-block :is(.dfs-notice, .dfs-empty),
.dfs .dfs-question .dfs-notice {
  margin: 0;
}

.dfs-page-header,
.dfs-section > header {
  display: flex;
  align-items: center;
  min-height: 28px;
  padding-right: 8px;
  border-block: var(--jp-border-width) solid var(--jp-border-color2);
  margin-top: -1px;
}
.dfs-page-header {
  position: sticky;
  z-index: 1;
  top: -1px;
  gap: 2px;
  min-height: 33px;
  padding-left: 2px;
  background: var(--jp-layout-color1);
}
.dfs-page-header h2 {
  flex: 1;
  margin: 0;
  overflow: hidden;
  font: inherit;
  font-weight: 600;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-section > div {
  padding-bottom: 6px;
}
.dfs-section h3:has(button) {
  display: flex;
  flex: 1;
  margin: 0;
}
.dfs-section h3 button {
  display: flex;
  flex: 1;
  align-items: center;
  gap: 2px;
  height: 26px;
  padding: 0 4px;
  border: 0;
  background: none;
  color: inherit;
  font: 600 var(--jp-ui-font-size0) var(--jp-ui-font-family);
  letter-spacing: 1px;
  text-transform: uppercase;
  cursor: pointer;
}
.dfs-section > header .dfs-check {
  padding-right: 4px;
  color: var(--jp-ui-font-color2);
}
.dfs-section > div > h4 {
  margin: 8px 12px 2px;
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
  font-weight: 600;
}

.dfs-row {
  display: flex;
  align-items: center;
  padding-right: 8px;
}
.dfs-row:hover {
  background: var(--jp-layout-color2);
}
.dfs .dfs-row-main {
  display: flex;
  flex: 1;
  gap: 8px;
  min-width: 0;
  padding: 4px 4px 4px 12px;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  text-decoration: none;
}
:is(a, button).dfs-row-main {
  cursor: pointer;
}
.dfs-row-main > .dfs-dot {
  margin-top: 5px;
}
.dfs-row-icon {
  flex: none;
  height: 16px;
  margin-top: 1px;
}
.dfs-row-text {
  min-width: 0;
}
.dfs-row-text > * {
  display: block;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-wrap > * {
  white-space: normal;
}
.dfs-row-tools {
  display: flex;
}
/* Squeezed rather than removed, so that Tab and screen readers still reach them. */
@media (hover: hover) {
  .dfs-row:not(:hover, :focus-within) .dfs-row-tools {
    width: 0;
    overflow: hidden;
  }
}
`,""]),n.d(t,{},{A:o})},18(e,t,n){var a=n(15),r=n.n(a),l=n(16),o=(n.n(l))()(r());o.push([e.id,`/* The composer, runs, schedules, and the offer under a failed cell. */

.dfs-composer {
  border: var(--jp-border-width) solid var(--jp-input-border-color);
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color1);
}
.dfs-composer:has(textarea:focus) {
  border-color: var(--jp-brand-color1);
}
.dfs-composer[data-hovering="true"] {
  outline: 2px dashed var(--jp-brand-color1);
}
.dfs-prompt {
  position: relative;
}
.dfs-prompt textarea {
  display: block;
  width: 100%;
  min-height: 88px;
  max-height: 40vh;
  padding: 7px 8px;
  border: 0;
  outline: none;
  background: none;
  color: inherit;
  font: inherit;
  resize: none;
  field-sizing: content;
}
.dfs-composer-bar {
  display: flex;
  align-items: center;
  gap: 2px;
  padding: 4px;
}
.dfs .dfs-composer-bar .jp-HTMLSelect {
  margin-right: auto;
}
.dfs .dfs-composer-bar .jp-HTMLSelect.jp-DefaultStyle select {
  border-color: transparent;
  color: var(--jp-ui-font-color2);
}
.dfs-composer-foot {
  display: flex;
  align-items: center;
  justify-content: space-between;
  gap: 8px;
}
.dfs-composer-foot small {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs .dfs-chips {
  display: flex;
  flex-wrap: wrap;
  gap: 4px;
  padding: 0 6px 2px;
}
.dfs-chips li {
  display: flex;
  align-items: center;
  max-width: 100%;
  padding-left: 6px;
  border-radius: var(--jp-border-radius);
  background: var(--jp-layout-color2);
}
.dfs-chips li > span {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.dfs-chips .jp-Button.dfs-icon-button {
  width: 22px;
  height: 22px;
}

#dfs-suggestions {
  position: absolute;
  z-index: 2;
  inset: 100% -1px auto;
  max-height: 220px;
  overflow-y: auto;
  border: var(--jp-border-width) solid var(--jp-border-color1);
  background: var(--jp-layout-color1);
  box-shadow: var(--jp-elevation-z4);
}
#dfs-suggestions > div {
  display: flex;
  align-items: center;
  gap: 6px;
  padding: 3px 8px;
  white-space: nowrap;
  cursor: pointer;
}
#dfs-suggestions > div > * {
  flex: none;
  max-width: 85%;
  overflow: hidden;
  text-overflow: ellipsis;
}
#dfs-suggestions > div > small {
  flex: 1;
  text-align: right;
}
#dfs-suggestions > :is(:hover, [aria-selected="true"]) {
  background: var(--jp-layout-color2);
}
#dfs-suggestions > [aria-selected="true"] {
  box-shadow: inset 2px 0 var(--jp-brand-color1);
}

.dfs-nested {
  margin-top: -4px;
  padding: 0 12px 10px 28px;
}
.dfs-nested > small {
  display: block;
}
.dfs-nested .dfs-activity {
  margin-top: 6px;
}
.dfs-activity {
  display: flex;
  flex-direction: column;
  gap: 6px;
}
.dfs-activity:empty {
  display: none;
}
.dfs-question {
  display: flex;
  flex-direction: column;
  gap: 6px;
  padding: 2px 0 2px 8px;
  border-left: 3px solid var(--jp-warn-color1);
}
.dfs-question > p,
.dfs-asked {
  max-height: 16em;
  overflow-y: auto;
  white-space: pre-wrap;
}
.dfs-asked {
  color: var(--jp-ui-font-color0);
  font-weight: 500;
}
.dfs-todos li {
  position: relative;
  padding-left: 16px;
}
.dfs-todos li::before {
  content: "○";
  position: absolute;
  left: 0;
  color: var(--jp-ui-font-color2);
}
.dfs-todos [data-status="in_progress"]::before {
  content: "◐";
  color: var(--jp-brand-color1);
}
.dfs-todos [data-status="completed"] {
  color: var(--jp-ui-font-color2);
}
.dfs-todos [data-status="completed"]::before {
  content: "✓";
  color: var(--jp-success-color1);
}
.dfs-lanes li {
  display: grid;
  grid-template-columns: 8px minmax(0, 1fr) auto;
  align-items: center;
  gap: 0 8px;
  padding: 3px 0;
  border-top: var(--jp-border-width) solid var(--jp-border-color2);
}
.dfs-lanes li > :last-child {
  grid-column: 2 / -1;
}

.dfs .dfs-answer {
  padding: 10px 12px 4px;
  overflow-x: auto;
  font-size: var(--jp-ui-font-size1);
}
.dfs .dfs-answer > * {
  margin-bottom: 8px;
}
.dfs .dfs-answer :is(h1, h2, h3, h4) {
  margin: 10px 0 4px;
  font-size: 1.1em;
  font-weight: 600;
}
.dfs .dfs-answer :is(ul, ol) {
  padding-left: 20px;
}
.dfs .dfs-answer pre {
  margin: 8px 0;
}
.dfs .dfs-answer table {
  margin-inline: 0;
  overflow-wrap: normal;
  table-layout: auto;
}
.dfs .dfs-answer img {
  max-width: 100%;
  height: auto;
}
.dfs .dfs-answer .df-table {
  overflow-x: auto;
}
.dfs .dfs-answer .df-references {
  color: var(--jp-ui-font-color2);
  font-size: var(--jp-ui-font-size0);
}
.dfs .dfs-answer .df-traced {
  color: inherit;
  text-decoration: underline dotted var(--jp-brand-color1);
  text-underline-offset: 3px;
}
.dfs .dfs-answer .df-untraced {
  padding: 0 2px;
  background: color-mix(in srgb, var(--jp-warn-color1) 30%, transparent);
  color: inherit;
}

.dfs-timeline summary {
  display: grid;
  grid-template-columns: 8px minmax(0, 1fr) auto;
  align-items: center;
  gap: 2px 8px;
  padding: 4px 12px;
  cursor: pointer;
}
.dfs-timeline summary::-webkit-details-marker {
  display: none;
}
.dfs-timeline summary:hover {
  background: var(--jp-layout-color2);
}
.dfs-timeline b {
  color: var(--jp-ui-font-color2);
  font-weight: 400;
}
.dfs-timeline details > :not(summary) {
  display: block;
  margin: 0 12px 6px 28px;
}
.dfs-timeline .dfs-output {
  border-left: 2px solid var(--jp-border-color2);
  background: none;
}
.dfs-bar {
  grid-column: 2 / -1;
  height: 3px;
  overflow: hidden;
  background: var(--jp-layout-color2);
}
.dfs-bar > span {
  display: block;
  min-width: 2px;
  height: 100%;
  background: var(--jp-brand-color1);
}
.dfs-bar[data-kind="model"] > span {
  background: var(--jp-layout-color4);
}

.dfs pre.dfs-document {
  max-height: none;
  padding: 10px 12px;
  background: none;
}
.dfs-tools {
  margin-left: 12px;
  border-left: 2px solid var(--jp-border-color2);
}
.dfs-facts {
  display: grid;
  grid-template-columns: max-content minmax(0, 1fr);
  gap: 3px 10px;
}
.dfs-facts dt,
.dfs-preview ol {
  color: var(--jp-ui-font-color2);
}
.dfs-preview {
  padding-left: 8px;
  border-left: 3px solid var(--jp-brand-color1);
  font-variant-numeric: tabular-nums;
}

.dfs-fix {
  padding: 6px 0 2px calc(var(--jp-cell-prompt-width) + var(--jp-cell-collapser-width));
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
}
.dfs-fix .jp-Button.dfs-button {
  display: flex;
  align-items: center;
  gap: 6px;
}
@media print {
  .dfs-fix {
    display: none;
  }
}
`,""]),n.d(t,{},{A:o})},2(e,t,n){let a;n.r(t),n.d(t,{default:()=>tJ});var r=n(3),l=n(4),o=n(5),i=n(6),s=n(7),c=n(8),d=n.n(c),u=n(9),m=n.n(u),p=n(10),f=n.n(p),h=n(11),g=n.n(h),b=n(12),E=n.n(b),w=n(13),v=n.n(w),y=n(14),x={};x.styleTagTransform=v(),x.setAttributes=g(),x.insert=f().bind(null,"head"),x.domAPI=m(),x.insertStyleElement=E(),d()(y.A,x),y.A&&y.A.locals&&y.A.locals;var k=n(17),j={};j.styleTagTransform=v(),j.setAttributes=g(),j.insert=f().bind(null,"head"),j.domAPI=m(),j.insertStyleElement=E(),d()(k.A,j),k.A&&k.A.locals&&k.A.locals;var C=n(18),S={};S.styleTagTransform=v(),S.setAttributes=g(),S.insert=f().bind(null,"head"),S.domAPI=m(),S.insertStyleElement=E(),d()(C.A,S),C.A&&C.A.locals&&C.A.locals;var T=n(19),$=n(20),N=n.n($);class I{current;listeners=new Set;constructor(e){this.current=e}get=()=>this.current;set(e){if(e!==this.current)for(let t of(this.current=e,this.listeners))t()}watch=e=>(this.listeners.add(e),()=>this.listeners.delete(e))}function _(e){return(0,$.useSyncExternalStore)(e.watch,e.get)}var A=n(21),M=n(22);function D(e,t){return`${e.toLocaleString()} ${t}${1===e?"":"s"}`}function F(e){return e<1024?D(e,"byte"):e<1048576?`${Math.round(e/1024)} KB`:`${Number((e/1048576).toFixed(1))} MB`}function P(e){let t=Math.max(0,Math.round(e));if(t<60)return`${t} s`;let n=Math.floor(t/60);return n<60?`${n} min ${t%60} s`:`${Math.floor(n/60)} h ${n%60} min`}function O(e){return o.Time.formatHuman(new Date(1e3*e),"short")}function R(e,t){return new Date(e).toLocaleString([],{weekday:"short",day:"numeric",month:"short",year:"numeric",hour:"2-digit",minute:"2-digit",timeZone:t})}function L(e,t){return e?z(t?`$${t.toFixed(t<.1?4:2)}`:"",D(e,"token")):""}function q(e){let t=L(e.input_tokens+e.output_tokens,e.cost);return t&&e.estimated?`about ${t}`:t}function z(...e){return e.filter(Boolean).join(" \xb7 ")}function B(e){return e.split(/[\\/]/).at(-1)??e}function G(e){return o.URLExt.join(e.baseUrl,"deerflow/api")}function H(e,t){return M.A({baseUrl:G(e),fetch:async function(n){let{method:a,headers:r,signal:l}=n,o=new URL(n.url);for(let[e,n]of Object.entries(t))o.searchParams.set(e,n);let i="GET"===a||"DELETE"===a?null:await n.blob(),s=await A.ServerConnection.makeRequest(o.href,{method:a,headers:r,body:i,signal:l},e);if(!s.ok)throw Error(await async function(e){let t=await e.json().catch(()=>null);return t?.message?t.message:404===e.status?"The DeerFlow server extension is not running. Restart Jupyter, or check `jupyter server extension list`.":`The Jupyter server answered ${e.status} ${e.statusText}. Its log may say why.`}(s));return s}})}async function W(e){return(await e).data}async function U(e,t){let n=(await W(e.GET("/setup"))).max_upload_bytes;if(t.size>n)throw Error(`${t.name} is over the upload limit of ${F(n)}.`);return{body:"",bodySerializer:()=>t,headers:{"Content-Type":"application/octet-stream"}}}function K(e){return e instanceof A.ServerConnection.NetworkError?"The Jupyter server cannot be reached. Check that it is running.":e instanceof Error?e.message:String(e)}class J{visible;list=new I(null);problem=new I("");api;following=new AbortController;constructor(e,t){this.visible=t,this.api=H(e,{no_track_activity:"1"}),t.watch(this.restart),document.addEventListener("visibilitychange",this.restart)}restart=()=>{this.following.abort(),this.following=new AbortController,document.hidden||this.follow(this.following.signal)};async follow(e){let t=0;for(;!e.aborted;){try{await (this.visible.get()?this.stream(e):this.poll(e)),t=0}catch(n){if(e.aborted)return;this.problem.set(K(n)),t=this.visible.get()?0:Math.min(t+1,6)}await new Promise(e=>setTimeout(e,5e3*2**t))}}async poll(e){let t=await W(this.api.GET("/runs",{params:{query:{limit:10}},signal:e}));this.receive(t)}async stream(e){let{response:t}=await this.api.GET("/runs/stream",{params:{query:{limit:30}},parseAs:"stream",signal:e}),n=T.C({onEvent:({event:e,data:t})=>"runs"===e&&this.receive(JSON.parse(t))}),a=new WritableStream({write:e=>n.feed(e)});await t.body?.pipeThrough(new TextDecoderStream).pipeTo(a)}receive(e){this.problem.set(""),this.list.set(e)}}let V=["Ask","Runs","Threads","Schedules","Capabilities"],Z="deerflow-nb:view";class Q{view=new I(V.find(e=>e===sessionStorage.getItem(Z))??"Ask");pages=new I([]);activations=new I(0);show(e){sessionStorage.setItem(Z,e),this.pages.set([]),this.view.set(e)}open(e,t=""){this.pages.set([...this.pages.get(),{kind:e,id:t}])}back=()=>this.pages.set(this.pages.get().slice(0,-1))}var Y=n(24),X=n(25);function ee({primary:e,...t}){return(N()).createElement(X.Button,{type:"button",className:`dfs-button ${e?"dfs-primary":""}`,...t})}function et({icon:e,label:t,...n}){return(N()).createElement(X.Button,{type:"button",minimal:!0,className:"dfs-icon-button",title:t,"aria-label":t,...n},(N()).createElement(e.react,{tag:"span",elementPosition:"center",width:"16px",height:"16px"}))}function en({accept:e,multiple:t,onPick:n,...a}){let r=(0,$.useRef)(null);return(N()).createElement(N().Fragment,null,(N()).createElement(et,{...a,onClick:()=>r.current?.click()}),(N()).createElement("input",{ref:r,type:"file",hidden:!0,accept:e,multiple:t,onChange:({target:e})=>{let t=[...e.files??[]];e.value="",t.length&&n(t)}}))}function ea({label:e,checked:t,disabled:n,onChange:a}){return(N()).createElement("button",{type:"button",role:"switch",className:"jp-switch","aria-label":e,"aria-checked":t,disabled:n,onClick:()=>a(!t)},(N()).createElement("div",{className:"jp-switch-track","aria-hidden":"true"}))}function er({label:e,onChange:t,...n}){return(N()).createElement("label",{className:"dfs-check"},(N()).createElement("input",{type:"checkbox",...n,onChange:e=>t(e.target.checked)}),e)}function el({label:e,hint:t,rows:n,options:a,onChange:r,...l}){let o=(0,$.useId)(),i={id:o,"aria-describedby":t?`${o}-hint`:void 0,onChange:e=>r(e.target.value),...l};return(N()).createElement("div",{className:"dfs-field"},(N()).createElement("label",{htmlFor:o},e),a?(N()).createElement(X.HTMLSelect,{...i,options:a.map(([e,t])=>({value:e,label:t}))}):n?(N()).createElement("textarea",{className:"dfs-input",rows:n,...i}):(N()).createElement("input",{className:"dfs-input",spellCheck:!1,autoComplete:"off",...i}),t&&(N()).createElement("small",{id:`${o}-hint`},t))}function eo(e){return(N()).createElement("form",{className:"dfs-block","aria-label":e.label,onSubmit:t=>{t.preventDefault(),e.onSubmit()}},e.children)}function ei({children:e}){return(N()).createElement("div",{className:"dfs-buttons"},e)}let es=new X.LabIcon({name:"deerflow-nb:deer",svgstr:`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" d="M2.5 11.2c2.2-.7 4.2-.4 5.8.6C9.3 11 10.6 10.6 12 10.6
      s2.7.4 3.7 1.2c1.6-1 3.6-1.3 5.8-.6-.9 2.2-2.8 3.4-5.2 3.4l-1.9 6.6
      c-.3 1.1-1.2 1.8-2.4 1.8s-2.1-.7-2.4-1.8L7.7 14.6c-2.4 0-4.3-1.2-5.2-3.4z"/>
    <g class="jp-icon3" stroke="#616161" stroke-width="1.7" stroke-linecap="round">
      <path fill="none" d="M10.3 11C9.6 7.6 4.6 8 4 2.5M8.3 8.2C9 6 9 4 8.2 1.7M13.7 11
        c.7-3.4 5.7-3 6.3-8.5M15.7 8.2C15 6 15 4 15.8 1.7"/>
    </g>
  </svg>`}),ec=(a=`<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <g class="jp-icon3" stroke="#616161" stroke-width="2"><path fill="none" d="M3 4h18v5H3zM5 9v11h14V9M9 13h6"/></g></svg>`,new X.LabIcon({name:"deerflow-nb:archive",svgstr:a})),ed=/[\p{Cc}“”\u00a0\u3000\u2028\u2029]/gu;function eu(e){return/^[\p{L}\p{N}_./:@+=-]+$/u.test(e)?e:`'${e.replaceAll("'","'\"'\"'")}'`}function em(e){let t=0>e.search(ed)?e:e.replace(/[[*?]/g,"[$&]").replace(ed,"?");return`-f ${eu(/^[-~]/.test(t)?`./${t}`:t)}`}function ep(e,t){let n=(e.match(/`+/g)??[]).reduce((e,t)=>Math.max(e,t.length),2),a="`".repeat(n+1);return`${a}${t}
${e}
${a}`}let ef=/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))/g,eh=/^\s*%(re)?load_ext\s+deerflow_nb\b/m;async function eg({app:e,notebooks:t}){let n=e.serviceManager.kernelspecs.specs,a=n?.kernelspecs.python3?"python3":n?.default,r=t.currentWidget??await e.commands.execute("notebook:create-new",{kernelName:a});if(await r.context.ready,r.context.contentsModel?.writable===!1)throw Error(`${r.title.label} is read-only. Save a copy of it, and use that.`);return r.isVisible||e.shell.activateById(r.id),r}function eb({content:e}){let t=e.widgets.length;for(;e.widgets[t-1]?.model.sharedModel.getSource().trim()==="";)t--;return t}function eE(e,t,n=eb(e)){let a=e.content,r=t.map(e=>({cell_type:"code",source:e,metadata:{trusted:!0}}));return a.model?.sharedModel.insertCells(n,r),a.deselectAll(),a.activeCellIndex=n+t.length-1,a.scrollToItem(a.activeCellIndex).catch(()=>void 0),a.widgets.slice(n,n+t.length)}async function ew({sessionContext:e}){await e.ready;let t=e.session?.kernel;if(!t||"python"!==((await t.spec)?.language??"python").toLowerCase())throw Error("DeerFlow needs a Python kernel. Choose one with Kernel > Change Kernel.");return t}async function ev(e,t,n){let a=await ew(e),r=n?e.content.widgets.indexOf(n)+1:eb(e),l=e.content.widgets.slice(0,r).map(e=>e.model).some(e=>"code"===e.type&&eh.test(e.sharedModel.getSource())),o=eE(e,[...l?[]:["%load_ext deerflow_nb"],function({prompt:e,files:t=[],variables:n=[],model:a,plan:r}){let l=[a&&`-m ${eu(a)}`,r&&"--plan",n.length>0&&`-i ${n.join(",")}`,...t.map(em)];return`${["%%deerflow",...l].filter(Boolean).join(" ")}
${e.trim()}`}(t)],r);l&&a.requestExecute({code:'get_ipython().extension_manager.load_extension("deerflow_nb")',silent:!0,store_history:!1,stop_on_error:!1},!0,{cellId:o[0]?.model.id??""}),i.NotebookActions.runCells(e.content,o,e.sessionContext)}function ey(e){let t=e?.model;if(!t||!(0,Y.isCodeCellModel)(t)||!t.mimeType.includes("python"))return"";for(let e=t.outputs.length-1;e>=0;e--){let n=t.outputs.get(e);if("error"!==n.type)continue;let{ename:a,evalue:r,traceback:l}=n.toJSON();if("KeyboardInterrupt"===a||/^\s*%%?deerflow\b/.test(t.sharedModel.getSource()))break;return Array.isArray(l)&&l.join("\n")||`${a}: ${r}`}return""}async function ex(e,t){try{var n;let a,r;await ev(e,{prompt:(n=t.model.sharedModel.getSource(),a=ey(t).replace(ef,"").replace(/^-+\n/,"").trim(),r=a.length>8e3?`${a.slice(0,4e3)}
…
${a.slice(-4e3)}`:a,["This cell failed. Find the cause, test a fix, and give the corrected cell.",ep(n.trim(),"python"),ep(r,"text")].join("\n\n"))},t)}catch(e){await (0,l.showErrorMessage)("Fix with DeerFlow",K(e))}}let ek={Ask:"Ask DeerFlow",Runs:"Show DeerFlow Runs",Threads:"Show DeerFlow Threads and Projects",Schedules:"Show DeerFlow Schedules",Capabilities:"Show DeerFlow Models, Skills, MCP Servers and Memory"};function ej({data:e,metadata:t}){return{output_type:"display_data",data:e,metadata:t}}let eC=(0,$.createContext)(null);function eS(){return(0,$.useContext)(eC)}function eT(){return _(eS().notebookPath)}function e$(){let{serverSettings:e}=eS().app.serviceManager,t=eT();return(0,$.useMemo)(()=>H(e,t?{notebook:t}:{}),[e,t])}let eN=(0,$.createContext)(!0);function eI(e,t=null){let n=e$(),a=(0,$.useContext)(eN),[r,l]=(0,$.useState)({error:""}),[o,i]=(0,$.useState)(0),s=(0,$.useRef)({asked:0,taken:0}).current;return(0,$.useEffect)(()=>{if(!a)return;let t=++s.asked,r=e=>{t<s.taken||(s.taken=t,l(e))};W(e(n)).then(e=>r({data:e,error:""}),e=>r(t=>({...t,error:K(e)})))},[n,a,o,JSON.stringify(t)]),{data:r.data,error:r.error,reload:()=>i(e=>e+1)}}function e_(e){let t=e$(),[n,a]=(0,$.useState)({busy:"",error:""});return{...n,run:async(n,r=" ")=>{a({busy:r,error:""});try{await n(t),a({busy:"",error:""})}catch(e){a({busy:"",error:K(e)})}e?.()}}}function eA(e,t=!0){let n=(0,$.useContext)(eN),[a,r]=(0,$.useState)(0);return(0,$.useEffect)(()=>{if(!(n&&t))return;let a=setInterval(()=>document.hidden||r(e=>e+1),e);return()=>clearInterval(a)},[e,n,t]),a}function eM(e,t){let[n,a]=(0,$.useState)(e);return(0,$.useEffect)(()=>{let n=setTimeout(()=>a(e),t);return()=>clearTimeout(n)},[e,t]),n}function eD({children:e}){let t=e.split(/`([^`\n]+)`/);return(N()).createElement(N().Fragment,null,t.map((e,t)=>t%2?(N()).createElement("code",{key:t},e):e))}function eF({level:e="error",children:t}){return t?(N()).createElement("p",{className:`dfs-notice dfs-${e}`,role:"error"===e?"alert":"status"},(N()).createElement(eD,null,t)):null}function eP({of:e}){return e.error?(N()).createElement(eF,null,e.error):(N()).createElement(eF,{level:"info"},e.busy.trim())}function eO({of:e}){return e.error?(N()).createElement("p",{className:"dfs-notice dfs-error",role:"alert"},(N()).createElement(eD,null,e.error)," ",(N()).createElement("button",{type:"button",className:"dfs-link",onClick:e.reload},"Try again")):e.data?null:(N()).createElement("p",{className:"dfs-empty dfs-loading"},"Loading…")}function eR({title:e,children:t}){return(N()).createElement("div",{className:`dfs-empty ${e?"dfs-placeholder":""}`},e&&(N()).createElement("h3",null,e),(N()).createElement(eD,null,t))}let eL={running:"Working",waiting:"Waiting for you",completed:"Done",limit:"Reached its limit",killed:"Interrupted"};function eq(e){return eL[e]??e.charAt(0).toUpperCase()+e.slice(1)}function ez({status:e}){let t=eq(e);return(N()).createElement("span",{className:"dfs-dot","data-status":e,role:"img","aria-label":t,title:t})}function eB({setup:e,onSaved:t,onCancel:n}){let[a,r]=(0,$.useState)("endpoint"),[l,o]=(0,$.useState)(e?.base_url??""),[i,s]=(0,$.useState)(""),[c,d]=(0,$.useState)(""),[u,m]=(0,$.useState)(null),p=e_(),f="local"===a,h=f?{model:"local"}:{model:i.trim(),base_url:l.trim()||null,api_key:c.trim()||null},g=e=>(m(null),p.run(e,f?"Starting the model. The first time, it is downloaded…":"Trying the model…")),b=!h.model||!!p.busy,E=e?.has_key&&l===e.base_url;return(N()).createElement(eo,{label:"Model set-up",onSubmit:()=>g(async e=>{await e.POST("/models",{body:h}),d(""),t()})},(N()).createElement(el,{label:"Runs on",value:a,onChange:r,options:[["endpoint","An OpenAI-compatible endpoint"],["local","This machine"]],hint:f?"A small model that needs no key. It is downloaded on first use.":void 0}),!f&&(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Base URL",type:"url",placeholder:"https://api.openai.com/v1",value:l,onChange:o}),(N()).createElement(el,{label:"Model name",required:!0,value:i,onChange:s}),(N()).createElement(el,{label:"API key",type:"password",autoComplete:"new-password",placeholder:E?"Leave empty to keep the saved key":"",hint:"Saved where only you can read it, and never shown again.",value:c,onChange:d})),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:b},"Save"),(N()).createElement(ee,{disabled:b,onClick:()=>g(async e=>m(await W(e.POST("/models/test",{body:h}))))},"Test connection"),n&&(N()).createElement(ee,{onClick:n},"Cancel")),(N()).createElement(eP,{of:p}),(N()).createElement(eF,{level:u?.ok?"success":"error"},u?.message))}function eG({setup:e}){let t=e_(e.reload);if(!e.data?.unapproved)return null;let{folder:n,lines:a,digest:r}=e.data.unapproved,l=e=>t.run(t=>t.POST("/setup/trust",{body:{digest:r,approve:e}}));return(N()).createElement("div",{className:"dfs-block"},(N()).createElement("div",{className:"dfs-question"},(N()).createElement("p",null,(N()).createElement(eD,null,`The settings in \`${"."===n?"/":n}\` take effect only if you approve them.`)),(N()).createElement("pre",null,a.join("\n")),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,onClick:()=>l(!0)},"Approve settings"),(N()).createElement(ee,{onClick:()=>l(!1)},"Ignore")),(N()).createElement(eP,{of:t})))}function eH({title:e,actions:t,children:n}){let[a,r]=(0,$.useState)(!0),l=a?X.caretDownIcon:X.caretRightIcon;return(N()).createElement("section",{className:"dfs-section","aria-label":e},(N()).createElement("header",null,(N()).createElement("h3",null,(N()).createElement("button",{type:"button","aria-expanded":a,onClick:()=>r(!a)},(N()).createElement(l.react,{tag:"span",elementPosition:"center",width:"18px"}),e)),a&&t),(N()).createElement("div",{hidden:!a},n))}function eW({title:e,actions:t}){return(N()).createElement("header",{className:"dfs-page-header"},(N()).createElement(et,{icon:X.caretLeftIcon,label:"Back",onClick:eS().navigation.back}),(N()).createElement("h2",{title:e},e),t)}function eU({title:e,detail:t,icon:n,lead:a,tools:r,actions:l,wrap:o,onOpen:i,href:s,children:c}){let d=s?.startsWith(`${location.origin}/`),u=(N()).createElement(N().Fragment,null,n?(N()).createElement(n.react,{tag:"span",className:"dfs-row-icon",width:"16px",height:"16px"}):a,(N()).createElement("span",{className:`dfs-row-text ${o?"dfs-wrap":""}`},(N()).createElement("span",{title:e},e),t&&(N()).createElement("small",{title:t},t)));return(N()).createElement("li",null,(N()).createElement("div",{className:"dfs-row"},s?(N()).createElement("a",{className:"dfs-row-main",href:s,target:"_blank",rel:d?"noopener":"noreferrer"},u):i?(N()).createElement("button",{type:"button",className:"dfs-row-main",onClick:i},u):(N()).createElement("div",{className:"dfs-row-main"},u),r&&(N()).createElement("span",{className:"dfs-row-tools"},r),l),c)}let eK={ArrowDown:1,ArrowUp:-1};function eJ({label:e,children:t}){return(N()).createElement("ul",{className:"dfs-list","aria-label":e,onKeyDown:e=>{let t=[...e.currentTarget.querySelectorAll(":is(a, button).dfs-row-main")],[n,a]=[t.indexOf(e.target),eK[e.key]];!(n<0)&&a&&(e.preventDefault(),t[n+a]?.focus())}},t)}function eV({runId:e,question:t}){let{id:n,kind:a,text:r,choices:l}=t,[o,i]=(0,$.useState)("plan"===a?r:""),[s,c]=(0,$.useState)(!1),d=e_(),u=o.trim(),m={plan:[["Approve",u===r.trim()?"":u],["Reject",null]],question:[["Send",u],...[...new Set(l)].map(e=>[e,e]),["You decide",null]],approval:[["Approve",""],["Refuse",null]]}[a],p="approval"!==a&&!u;return(N()).createElement("div",{className:"dfs-question"},"plan"===a?(N()).createElement(el,{label:"The plan. Edit it if you like.",rows:6,value:o,onChange:i}):(N()).createElement("p",null,(N()).createElement(eD,null,r)),"question"===a&&(N()).createElement(el,{label:"Your answer",rows:2,value:o,onChange:i}),(N()).createElement(ei,null,m.map(([t,a],r)=>(N()).createElement(ee,{key:`${t} ${a===t}`,primary:0===r,disabled:s||!!d.busy||0===r&&p,onClick:()=>d.run(async t=>{await t.POST("/runs/{run_id}/respond",{params:{path:{run_id:e}},body:{reply:a,question_id:n}}),c(!0)})},t))),(N()).createElement(eP,{of:d}))}function eZ(e){return"running"===e.status||"waiting"===e.status}function eQ(e){return e.lanes.some(e=>"node"===e.kind)}function eY({started:e,ended:t}){return e?P((t??Date.now()/1e3)-e):""}function eX(e){let t=e_(),n={path:{run_id:e?.id??""}},a=e&&eZ(e)&&(N()).createElement(et,{icon:X.stopIcon,label:"Stop",onClick:()=>t.run(e=>e.POST("/runs/{run_id}/stop",{params:n}))});return{action:t,button:a}}function e0({run:e}){let t="running"===e.status&&e.lanes.every(e=>"running"!==e.status);return(N()).createElement("div",{className:"dfs-activity"},e.questions.map(t=>(N()).createElement(eV,{key:t.id,runId:e.id,question:t})),t&&e.doing&&(N()).createElement("small",{className:"dfs-clipped"},e.doing),e.todos.length>0&&(N()).createElement("ul",{className:"dfs-todos","aria-label":"To-do list"},e.todos.map((e,t)=>(N()).createElement("li",{key:t,"data-status":e.status,title:e.status.replace("_"," ")},e.content))),e.lanes.length>0&&(N()).createElement("ul",{className:"dfs-lanes","aria-label":eQ(e)?"Nodes":"Sub-agents"},e.lanes.map(t=>(N()).createElement("li",{key:t.id,title:z(t.label,t.kind,q(t.usage))},(N()).createElement(ez,{status:t.status}),(N()).createElement("span",{className:"dfs-clipped"},t.label),(N()).createElement("small",null,(t.ended||eZ(e))&&eY(t)),(N()).createElement("small",{className:"dfs-clipped"},z(t.kind,t.doing))))))}function e1({run:e}){let{navigation:t}=eS(),n=eZ(e),a=eX(e);eA(n?1e3:6e4);let r=e.origin||B(e.notebook),l="completed"!==e.status&&eq(e.status);return(N()).createElement(eU,{title:e.title,detail:n?z(l,eY(e),r):z(l,O(e.started),q(e.usage),r),lead:(N()).createElement(ez,{status:e.status}),actions:a.button,onOpen:()=>t.open("run",e.id)},(N()).createElement(eP,{of:a.action}),n&&(N()).createElement("div",{className:"dfs-nested"},(N()).createElement("small",null,q(e.usage)),(N()).createElement(e0,{run:e})))}function e2({runs:e}){return(N()).createElement(eJ,{label:"Runs"},e.map(e=>(N()).createElement(e1,{key:e.id,run:e})))}function e4({name:e,file:t,path:n}){return JSON.stringify([e,n,t?.size,t?.lastModified])}function e3(e){return[...e].map(e=>({name:e.name,file:e}))}let e6="application/x-jupyter-icontents",e8=`(lambda shell, kinds: __import__("IPython.display").display.JSON([
  [name, kinds.summary(value), kinds.is_data(value)]
  for name, value in list(shell.user_ns.items())
  if name.isidentifier() and name[0] != "_" and name not in shell.user_ns_hidden
  if type(value).__name__ != "module"
][:2000]))(get_ipython(), __import__("deerflow_nb.data.kinds").data.kinds)`,e5=new WeakMap;function e7(e){return e?.text.slice(0,e.text.lastIndexOf("/")+1)??""}function e9([e,t,n]){return{kind:"variable",label:e,detail:t,insert:`\`${e}\` `,attach:n?void 0:{name:e,variable:!0}}}let te={variable:X.codeIcon,file:X.fileIcon,folder:X.folderIcon,skill:X.buildIcon};function tt({text:e,readOnly:t,onChange:n,onAttach:a,onSend:r}){let l=(0,$.useRef)(null),[i,s]=(0,$.useState)(null),[c,d]=(0,$.useState)(!1),[u,m]=(0,$.useState)(null),p=function(e,t){let{app:n,notebooks:a}=eS(),r=o.PathExt.dirname(eT()),l=e7(e),i=a.currentWidget?.sessionContext.session?.kernel,s=eI(e=>e.GET("/skills")),[c,d]=(0,$.useState)({below:l,entries:[]}),[,u]=(0,$.useState)(0);(0,$.useEffect)(()=>{if(!t)return;let e=()=>void 0;(async function(e){if(e?.status!=="idle"||"python"!==(await e.info).language_info.name)return;let{content:t}=await e.requestExecute({code:"",silent:!0,store_history:!1,stop_on_error:!1,user_expressions:{listing:e8}}).done;if("ok"!==t.status)return;let n=t.user_expressions.listing;e5.set(e,n?.data?.["application/json"]??[])})(i).then(()=>u(e=>e+1),e),(async function(e,t,n){let a=(await e.get(t)).content;for(let t of n.split("/").filter(Boolean)){let n=a.find(e=>"directory"===e.type&&e.name===t);a=n?(await e.get(n.path)).content:[]}return a.sort((e,t)=>e.name.localeCompare(t.name))})(n.serviceManager.contents,r,l).then(e=>d({below:l,entries:e}),e)},[n,i,r,l,t,!!e?.trigger]);let m=c.below===l?c.entries:[];var p={skills:s.data?.skills??[],variables:(i&&e5.get(i))??[],entries:m};if(!e)return[];let f=e.text.slice(e7(e).length).toLowerCase(),h=e=>e.label.toLowerCase().indexOf(f);return(function(e,{skills:t,variables:n,entries:a}){if("/"===e.trigger)return t.filter(e=>e.enabled).map(({name:e,description:t})=>({kind:"skill",label:e,detail:t,insert:`/${e} `}));let r=e7(e);return[...(r?[]:n.filter(([,,t])=>t||e.trigger)).map(e9),...a.map(e=>(function({name:e,path:t,type:n},a){if("directory"===n)return{kind:"folder",label:e,detail:"",insert:`\`${a}${e}/`};let r=o.PathExt.extname(e).slice(1).toUpperCase();return{kind:"file",label:e,detail:r,insert:`\`${e}\` `,attach:{name:e,path:t}}})(e,r))]})(e,p).filter(t=>e.trigger?h(t)>=0:0===h(t)&&f.length>2&&"folder"!==t.kind).sort((e,t)=>Math.sign(h(e))-Math.sign(h(t))).slice(0,30)}(i,c),f=Math.min(u??0,p.length-1),h=p[f],g=e=>{n(e.value),s(function(e,t){let n=e.slice(0,t),a=(e,n)=>({start:t-n.length-e.length,trigger:e,text:n}),r=n.slice(n.lastIndexOf("\n")+1).slice(-300),l=/^\s*\/([\w-]*)$/.exec(n);if(l)return a("/",l[1]??"");let o=r.split("`");if(o.length%2==0)return r.startsWith("```")?null:a("`",o.at(-1)??"");let i=/(?:^|[\s(])@([^\s@`]*)$/.exec(r);if(i)return a("@",i[1]??"");let s=/(?:^|[\s(])([\p{L}_][\p{L}\p{N}_./-]+)$/u.exec(r);return s&&a("",s[1]??"")}(e.value,e.selectionStart)),m(null)},b=e=>{let t=l.current;if(!t||!i)return;let n=+("`"===i.trigger&&"`"===t.value[t.selectionStart]);t.setRangeText(e.insert,i.start,t.selectionStart+n,"end"),g(t),e.attach&&a([e.attach])};return(N()).createElement("div",{className:"dfs-prompt"},(N()).createElement("textarea",{ref:l,rows:4,value:e,readOnly:t,placeholder:"Ask about your data or the web. Type @ for a variable or file, / for a skill.",role:"combobox","aria-label":"Question","aria-autocomplete":"list","aria-expanded":!!h,"aria-controls":"dfs-suggestions","aria-activedescendant":h&&`dfs-suggestion-${f}`,"data-lm-suppress-shortcuts":h&&!0,onChange:e=>g(e.target),onKeyDown:e=>{if(e.nativeEvent.isComposing)return;let{key:t}=e,n={ArrowDown:1,ArrowUp:p.length-1}[t],a="Tab"===t&&!e.shiftKey||"Enter"===t&&(i?.trigger||null!==u);if("Enter"===t&&(e.shiftKey||e.ctrlKey||e.metaKey))s(null),r();else if(h&&a)b(h);else if(h&&void 0!==n)m((f+n)%p.length);else{if(!h||"Escape"!==t)return void(/^(Arrow|Home|End|Page)/.test(t)&&s(null));s(null)}e.preventDefault(),e.stopPropagation()},onPaste:e=>{e.clipboardData.types.includes("text/plain")||a(e3(e.clipboardData.files))},onClick:()=>s(null),onFocus:()=>d(!0),onBlur:()=>{d(!1),s(null)}}),(N()).createElement("div",{id:"dfs-suggestions",role:"listbox","aria-label":"Suggestions",tabIndex:-1,hidden:!h},p.map((e,t)=>(N()).createElement("div",{key:`${e.kind} ${e.label}`,id:`dfs-suggestion-${t}`,ref:t=>e===h&&t?.scrollIntoView({block:"nearest"}),role:"option",tabIndex:-1,"aria-selected":e===h,title:e.detail,onMouseDown:t=>{t.preventDefault(),b(e)}},(N()).createElement(te[e.kind].react,{tag:"span",elementPosition:"center"}),(N()).createElement("span",null,e.label),(N()).createElement("small",null,e.detail)))))}function tn({setup:e}){let t=eS(),n=eT(),[a,r]=(0,$.useState)(""),[l,i]=(0,$.useState)([]),[s,c]=(0,$.useState)(""),[d,u]=(0,$.useState)(!1),m=e_(),p=e?.default,f=eI(e=>e.GET("/models"),e).data?.models??[],h=f.some(({name:e})=>e===s&&e!==p)?s:"",g=(0,$.useCallback)(e=>{i(t=>[...new Map([...t,...e].map(e=>[e4(e),e])).values()])},[]),b=(0,$.useRef)(null),E=function(e,t){let[n,a]=(0,$.useState)(!1);return(0,$.useEffect)(()=>{let n=e=>{let[{dataTransfer:n},r]=[e,e],l=e.type.startsWith("lm-")&&r.mimeData.hasData(e6);(l||n?.types.includes("Files"))&&(e.preventDefault(),e.stopPropagation(),l&&(r.dropAction="move"),a(/enter|over/.test(e.type)),"drop"===e.type&&t(e3(n?.files??[])),"lm-drop"===e.type&&t(r.mimeData.getData(e6).map(e=>({name:o.PathExt.basename(e),path:e}))))},r=new AbortController;for(let t of["dragenter","dragover","dragleave","drop"])e.current?.addEventListener(t,n,r),e.current?.addEventListener(`lm-${t}`,n,r);return()=>r.abort()},[e,t]),n}(b,g),w=!!a.trim()&&!m.busy,v=async()=>{let e=await eg(t);await ew(e);let n=o.PathExt.dirname(e.context.localPath),s=[];for(let e of l)e.file&&(e.path??=await async function(e,t,n){let{path:a}=await e.newUntitled({path:t,type:"file",ext:".upload"});try{return await async function(e,t,n){let a=Math.ceil(n.size/4194304)||1;for(let r=1;r<=a;r++){let l=await function(e){return new Promise((t,n)=>{let a=new FileReader;a.onload=()=>t(String(a.result).replace(/^data:[^,]*,?/,"")),a.onerror=()=>n(Error("It cannot be read. If it is a folder, attach its files.")),a.readAsDataURL(e)})}(n.slice((r-1)*4194304,4194304*r)),o=1===a?void 0:r===a?-1:r;await e.save(t,{type:"file",format:"base64",content:l,chunk:o})}}(e,a,n),await async function(e,t,n){let a=o.PathExt.dirname(t),r=new Set((await e.get(a)).content.map(e=>e.name.toLowerCase()));for(let l=1;;l++){let i=1===l?n:n.replace(/(\.[^.]+)?(\.gz|\.zst)?$/,`-${l}$&`);if(!r.has(i.toLowerCase()))try{return(await e.rename(t,o.PathExt.join(a,i))).path}catch(e){if(!(e instanceof A.ServerConnection.ResponseError&&409===e.response.status))throw e}}}(e,a,n.name.replace(ed,"_").replace(/^\.+/,"_"))}catch(t){throw await e.delete(a).catch(()=>void 0),Error(`${n.name} was not uploaded. ${t.message}`)}}(t.app.serviceManager.contents,n,e.file)),e.path&&s.push(o.PathExt.relative(`/${n}`,`/${e.path}`)||".");let c=l.filter(e=>e.variable).map(e=>e.name);await ev(e,{prompt:a,files:s,variables:c,model:h,plan:d}),r(""),i([])},y=()=>w&&m.run(v,l.some(e=>e.file)?"Uploading…":" ");return(N()).createElement("div",{ref:b,className:"dfs-block"},(N()).createElement("div",{className:"dfs-composer","data-hovering":E},(N()).createElement(tt,{text:a,readOnly:!!m.busy,onChange:r,onAttach:g,onSend:y}),l.length>0&&(N()).createElement("ul",{className:"dfs-chips","aria-label":"Attachments"},l.map(e=>(N()).createElement("li",{key:e4(e),title:e.path??e.name},(N()).createElement("span",null,e.name),(N()).createElement(et,{icon:X.closeIcon,label:`Remove ${e.name}`,onClick:()=>i(l.filter(t=>t!==e))})))),(N()).createElement("div",{className:"dfs-composer-bar"},(N()).createElement(en,{icon:X.fileUploadIcon,label:"Attach files",multiple:!0,onPick:e=>g(e3(e))}),(N()).createElement(X.HTMLSelect,{"aria-label":"Model",title:"Model",value:h||(p??""),options:f.map(({name:e,display_name:t})=>({value:e,label:t??e})),onChange:e=>c(e.target.value)}),(N()).createElement(ee,{primary:!0,title:"Send (Shift+Enter)",disabled:!w,onClick:y},"Send"))),(N()).createElement("div",{className:"dfs-composer-foot"},(N()).createElement("small",{title:n},n?`In ${B(n)}`:"Starts a new notebook"),(N()).createElement(er,{label:"Plan first",checked:d,onChange:u})),(N()).createElement(eP,{of:m}))}function ta({skill:{name:e,enabled:t},action:n}){return(N()).createElement(ea,{label:`Use ${e}`,checked:t,onChange:t=>n.run(n=>n.PATCH("/skills/{name}",{params:{path:{name:e}},body:{enabled:t}}))})}function tr(){let{navigation:e}=eS(),t=eI(e=>e.GET("/skills")),n=e_(t.reload),[a,r]=(0,$.useState)(""),l=(a,r)=>{let l=t.data?.skills.filter(e=>e.category===r);return l&&(N()).createElement(N().Fragment,null,(N()).createElement("h4",null,a),!l.length&&(N()).createElement(eR,null,"None yet. Import a `.skill` file to add one."),(N()).createElement(eJ,{label:`${a} skills`},l.map(t=>(N()).createElement(eU,{key:t.name,title:t.name,detail:t.description,actions:(N()).createElement(ta,{skill:t,action:n}),onOpen:()=>e.open("skill",t.name)}))))},o=(N()).createElement(en,{icon:X.fileUploadIcon,label:"Import a skill",accept:".skill",multiple:!0,onPick:e=>n.run(async t=>{for(let n of(r(""),e)){let e={params:{query:{filename:n.name}},...await U(t,n)},{skill_name:a}=await W(t.POST("/skills",e));r(`Imported \`${a}\`.`)}},"Importing…")});return(N()).createElement(eH,{title:"Skills",actions:o},(N()).createElement(eO,{of:t}),(N()).createElement(eP,{of:n}),(N()).createElement(eF,{level:"success"},a),l("Custom","custom"),l("Built in","public"))}async function tl(e,t,n="Delete"){let a=[l.Dialog.cancelButton(),l.Dialog.warnButton({label:n})];return(await (0,l.showDialog)({title:e,body:t,buttons:a,defaultButton:0})).button.accept}async function to(e,t,n=""){return(await l.InputDialog.getText({title:e,label:"Name",okLabel:t,text:n})).value?.trim()||null}function ti(e,t){return Object.fromEntries(e.split("\n").filter(e=>e.trim()).map((e,n)=>{let a=e.indexOf(t);if(a<1)throw Error(`Line ${n+1} needs a name, then \`${t}\`, then a value.`);return[e.slice(0,a).trim(),e.slice(a+1).trim()]}))}function ts({onAdded:e,onCancel:t}){let n=eI(e=>e.GET("/setup")).data?.mcp_commands,[a,r]=(0,$.useState)(""),[l,o]=(0,$.useState)("http"),[i,s]=(0,$.useState)(""),[c,d]=(0,$.useState)(""),u=e_(),m="stdio"===l,p=m&&n?.length===0;return(N()).createElement(eo,{label:"New MCP server",onSubmit:()=>u.run(async t=>{let[n,...r]=(i.match(/"[^"]*"|'[^']*'|\S+/g)??[]).map(e=>e.replace(/^(["'])(.*)\1$/,"$2")),o=m?{command:n,args:r,env:ti(c,"=")}:{type:l,url:i.trim(),headers:ti(c,":")};await t.POST("/mcp/servers",{body:{name:a.trim(),entry:o}}),e()})},(N()).createElement(el,{label:"Name",required:!0,autoFocus:!0,value:a,onChange:r}),(N()).createElement(el,{label:"Connection",value:l,onChange:o,options:[["http","HTTP"],["sse","Server-sent events"],["stdio","A command on this machine"]]}),p?(N()).createElement(eR,null,"No command may be started from here. List those you allow under `server: {mcp_commands: [...]}` in your own `deerflow.yaml`, or add the server with `%deerflow mcp add`."):(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:m?"Command":"URL",type:m?"text":"url",required:!0,hint:m?`Allowed: ${n?.join(", ")}`:void 0,value:i,onChange:s}),(N()).createElement(el,{label:m?"Environment":"Headers",placeholder:m?"NAME=value":"Authorization: Bearer …",hint:"Optional. One a line.",rows:2,value:c,onChange:d})),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:p||!!u.busy},"Add"),(N()).createElement(ee,{onClick:t},"Cancel")),(N()).createElement(eP,{of:u}))}function tc({listed:e,reload:t}){let[n,a]=(0,$.useState)(null),[r,l]=(0,$.useState)(!1),o=e_(t),{tools:i,problem:s}=n??e,c={path:{name:e.name}},d=()=>o.run(async e=>{a(await W(e.POST("/mcp/servers/{name}/test",{params:c}))),l(!0)},"Connecting…"),u=async t=>{await tl("Remove MCP server",`Remove "${e.name}" and its settings?`,"Remove")&&await t.DELETE("/mcp/servers/{name}",{params:c})};return(N()).createElement(eU,{title:e.name,detail:z(i&&D(i.length,"tool"),e.description||e.where),onOpen:i?()=>l(!r):d,tools:(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.refreshIcon,label:"Test",disabled:!!o.busy,onClick:d}),e.own&&(N()).createElement(et,{icon:X.deleteIcon,label:"Remove",onClick:()=>o.run(u)})),actions:(N()).createElement(ea,{label:`Use ${e.name}`,checked:e.enabled,onChange:e=>o.run(t=>t.PATCH("/mcp/servers/{name}",{params:c,body:{enabled:e}}))})},(N()).createElement(eP,{of:o}),(N()).createElement(eF,null,s),r&&i&&(N()).createElement("div",{className:"dfs-tools"},(N()).createElement(eJ,{label:`Tools of ${e.name}`},i.map(({name:e,description:t,asks:n})=>(N()).createElement(eU,{key:e,title:e,detail:z(n&&"Asks first",t)})))))}function td(){let e=eI(e=>e.GET("/mcp")),[t,n]=(0,$.useState)(!1),a=(N()).createElement(et,{icon:X.addIcon,label:"Add an MCP server",onClick:()=>n(!0)});return(N()).createElement(eH,{title:"MCP servers",actions:a},(N()).createElement(eO,{of:e}),t&&(N()).createElement(ts,{onAdded:()=>{n(!1),e.reload()},onCancel:()=>n(!1)}),!t&&e.data?.servers.length===0&&(N()).createElement(eR,null,"None yet. An MCP server gives the agent more tools, such as a database or an issue tracker."),(N()).createElement(eJ,{label:"MCP servers"},e.data?.servers.map(t=>(N()).createElement(tc,{key:`${t.name} ${t.where}`,listed:t,reload:e.reload}))))}function tu({fact:e,onClose:t}){let[n,a]=(0,$.useState)(e?.content??""),[r,l]=(0,$.useState)(!1),o=e_(),i=async a=>{await (e?a.PATCH("/memory/facts/{fact_id}",{params:{path:{fact_id:e.id}},body:{content:n}}):a.POST("/memory/facts",{body:{content:n,project_only:r}})),t()};return(N()).createElement(eo,{label:"Memory",onSubmit:()=>o.run(i)},(N()).createElement(el,{label:"Remember that",rows:3,required:!0,autoFocus:!0,value:n,onChange:a}),!e&&(N()).createElement(er,{label:"Only in this project",checked:r,onChange:l}),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!o.busy},"Save"),(N()).createElement(ee,{onClick:t},"Cancel")),(N()).createElement(eP,{of:o}))}function tm(){let e=eI(e=>e.GET("/memory")),t=e_(e.reload),[n,a]=(0,$.useState)(""),r=()=>{a(""),e.reload()},l=async e=>{await tl("Forget everything?","All that is remembered of you, in every project, is erased. This cannot be undone.","Forget")&&await e.DELETE("/memory")},o=e.data?.facts??[],i=Object.entries({...e.data?.user,...e.data?.history}).filter(([,e])=>e.summary),s=!o.length&&!i.length,c=(N()).createElement(N().Fragment,null,!s&&(N()).createElement(et,{icon:X.deleteIcon,label:"Forget everything",onClick:()=>t.run(l)}),(N()).createElement(et,{icon:X.addIcon,label:"Add a memory",onClick:()=>a("new")}));return(N()).createElement(eH,{title:"Memory",actions:c},(N()).createElement(eO,{of:e}),(N()).createElement(eP,{of:t}),"new"===n&&(N()).createElement(tu,{onClose:r}),e.data&&s&&!n&&(N()).createElement(eR,null,"Nothing is remembered yet. What you tell DeerFlow about yourself and your work shows here."),(N()).createElement(eJ,{label:"Memories"},i.map(([e,{summary:t}])=>(N()).createElement(eU,{key:e,wrap:!0,title:t,detail:`summary \xb7 ${e.replace(/[A-Z]/g," $&").toLowerCase()}`})),o.map(e=>n===e.id?(N()).createElement("li",{key:e.id},(N()).createElement(tu,{fact:e,onClose:r})):(N()).createElement(eU,{key:e.id,wrap:!0,title:e.content,detail:z(e.category,e.projectOnly&&"this project"),tools:(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Edit",onClick:()=>a(e.id)}),(N()).createElement(et,{icon:X.deleteIcon,label:"Forget",onClick:()=>(({id:e,content:n})=>t.run(async t=>{await tl("Forget this?",n,"Forget")&&await t.DELETE("/memory/facts/{fact_id}",{params:{path:{fact_id:e}}})}))(e)}))}))))}function tp(){let e=eI(e=>e.GET("/setup")),t=eI(e=>e.GET("/models"),e.data),n=e_(e.reload),[a,r]=(0,$.useState)(!1);return(N()).createElement(eH,{title:"Models",actions:(N()).createElement(et,{icon:X.addIcon,label:"Set up a model",onClick:()=>r(!0)})},(N()).createElement(eO,{of:e.error?e:t}),(N()).createElement(eG,{setup:e}),(N()).createElement(eP,{of:n}),e.data?.default===null?!a&&(N()).createElement(eR,null,"No model is set up yet. Add one with the + above."):(N()).createElement(eF,{level:"warning"},e.data?.problem),a&&(N()).createElement(eB,{setup:e.data,onSaved:()=>{r(!1),e.reload()},onCancel:()=>r(!1)}),(N()).createElement(eJ,{label:"Models"},t.data?.models.map(({name:t,model:a,display_name:r,description:l})=>{let o=t===e.data?.default;return(N()).createElement(eU,{key:t,title:r??t,detail:z(o&&"Default",a!==t&&a,l),tools:!o&&(N()).createElement(et,{icon:X.checkIcon,label:"Make default",onClick:()=>n.run(e=>e.PUT("/models/default",{body:{name:t}}))})})})))}function tf(e){return!!e&&!/^([\\/]|[a-z]:[\\/])/i.test(e)}async function th({app:e},t){if(!tf(t))throw Error(`${t} is outside the folder that Jupyter shows.`);let n=t.endsWith(".md")?"Markdown Preview":"default";return e.commands.execute("docmanager:open",{path:t,factory:n})}function tg(e,t,n){let a=JSON.stringify(t),[r,l]=(0,$.useState)({name:a,count:1}),o=r.name===a?r.count:1,i=eI(async t=>({data:await Promise.all(Array.from({length:o},(n,a)=>W(e(t,{limit:50,offset:50*a}))))}),[a,o,n]),s=i.data?.at(-1)?.more&&(N()).createElement("div",{className:"dfs-block"},(N()).createElement(ee,{onClick:()=>l({name:a,count:o+1})},"Show more"));return{...i,more:s}}function tb(e){let t=new Set;return e.filter(({id:e})=>!t.has(e)&&t.add(e))}function tE(e){return e.title||"Untitled thread"}function tw(e){let{thread:t,action:n,onDeleted:a}=e,r={thread_id:t.id},l=(e,t)=>e.PATCH("/threads/{thread_id}",{params:{path:r},body:t}),o=async e=>{let n=await to("Rename thread","Rename",t.title);n&&await l(e,{title:n})},i=async e=>{let n=`Delete "${tE(t)}" with its runs, files and recordings? A run under way is stopped. This cannot be undone.`;await tl("Delete thread",n)&&(await e.DELETE("/threads/{thread_id}",{params:{path:r,query:{stop:!0}}}),a?.())};return(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Rename",onClick:()=>n.run(o)}),(N()).createElement(et,{icon:t.archived?X.undoIcon:ec,label:t.archived?"Restore":"Archive",onClick:()=>n.run(e=>l(e,{archived:!t.archived}))}),(N()).createElement(et,{icon:X.deleteIcon,label:"Delete",onClick:()=>n.run(i)}))}function tv({project:e}){let{navigation:t}=eS(),[n,a]=(0,$.useState)(""),[r,l]=(0,$.useState)(!1),o={query:eM(n.trim(),40),archived:r,project:e},i=tg((e,t)=>e.GET("/threads",{params:{query:{...o,...t}}}),o),s=e_(i.reload),c=tb((i.data??[]).flatMap(e=>e.threads));return(N()).createElement(eH,{title:"Threads",actions:(N()).createElement(er,{label:"Archived",checked:r,onChange:l})},(N()).createElement(X.InputGroup,{className:"dfs-search",type:"text",role:"searchbox",rightIcon:X.searchIcon,placeholder:"Search titles and questions","aria-label":"Search threads",value:n,onChange:e=>a(e.target.value)}),(N()).createElement(eO,{of:i}),(N()).createElement(eP,{of:s}),i.data&&!c.length&&(N()).createElement(eR,null,o.query?"No thread matches.":r?"Nothing is archived.":"No threads yet. Each notebook that asks a question gets one."),(N()).createElement(eJ,{label:"Threads"},c.map(e=>(N()).createElement(eU,{key:e.id,title:tE(e),detail:z(O(e.updated),D(e.turns,"turn"),B(e.notebook)),tools:(N()).createElement(tw,{thread:e,action:s}),onOpen:()=>t.open("thread",e.id)}))),i.more)}function ty({project:e,reload:t}){let[n,a]=(0,$.useState)(e.instructions),r=e_(t),l={path:{project:e.id}};return(N()).createElement(eo,{label:"Instructions",onSubmit:()=>r.run(e=>e.PATCH("/projects/{project}",{params:l,body:{instructions:n}}))},(N()).createElement(el,{label:"Standing instructions",placeholder:"Sent with every question in this project",rows:3,value:n,onChange:a}),n.trim()!==e.instructions&&(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!r.busy},"Save"),(N()).createElement(ee,{onClick:()=>a(e.instructions)},"Cancel")),(N()).createElement(eP,{of:r}))}function tx({project:e,reload:t}){let n=e_(t),a={project:e.id},r=(N()).createElement(en,{icon:X.fileUploadIcon,label:"Add documents",multiple:!0,disabled:!!n.busy,onPick:t=>n.run(async n=>{for(let r of t){let t=e.documents.some(({name:e})=>e===r.name),l=`The shelf already has "${r.name}". Replace it?`;if(t&&!await tl("Replace document",l,"Replace"))continue;let o={path:a,query:{filename:r.name}};await n.POST("/projects/{project}/documents",{params:o,...await U(n,r)})}},"Reading…")});return(N()).createElement(eH,{title:"Shelf",actions:r},(N()).createElement(eP,{of:n}),!e.documents.length&&(N()).createElement(eR,null,"Add PDF, Word, PowerPoint, HTML or text documents. Runs in this project can search and cite them."),(N()).createElement(eJ,{label:"Documents"},e.documents.map(({name:e,title:t,note:r,size:l})=>(N()).createElement(eU,{key:e,icon:X.fileIcon,title:e,detail:z(F(l),t!==e&&t,r),tools:(N()).createElement(et,{icon:X.deleteIcon,label:"Remove",onClick:()=>n.run(async t=>{await tl("Remove document",`Take "${e}" off the shelf?`,"Remove")&&await t.DELETE("/projects/{project}/documents/{name}",{params:{path:{...a,name:e}}})})})}))))}function tk({project:e,reload:t,current:n}){let a=eS(),r=eT(),l=e_(t),o=t=>t.POST("/projects/{project}/members",{params:{path:{project:e.id}}});return(N()).createElement(eH,{title:"Notebooks"},(N()).createElement(eP,{of:l}),e.folder?(N()).createElement(eR,null,`Those in \`${"."===e.folder?"/":e.folder}\`, unless they are put in another project.`):!e.members.length&&!r&&(N()).createElement(eR,null,"None yet. Open a notebook to add it."),(N()).createElement(eJ,{label:"Notebooks"},e.members.map(e=>(N()).createElement(eU,{key:e,icon:e.endsWith(".ipynb")?X.notebookIcon:X.folderIcon,title:e,onOpen:e.endsWith(".ipynb")?()=>l.run(()=>th(a,e)):void 0,tools:tf(e)&&(N()).createElement(et,{icon:X.closeIcon,label:"Take out of the project",onClick:()=>l.run(()=>{let t;return t={[e.endsWith(".ipynb")?"notebook":"folder"]:e},H(a.app.serviceManager.serverSettings,t).DELETE("/projects/membership")})})}))),r&&!n&&(N()).createElement("div",{className:"dfs-block"},(N()).createElement(ee,{onClick:()=>l.run(o)},"Add ",B(r))))}function tj({html:e}){let{typesetter:t}=eS(),n=(0,$.useRef)(null);return(0,$.useEffect)(()=>{if(n.current){for(let t of(n.current.innerHTML=e,n.current.querySelectorAll("a")))/^https?:/i.test(t.getAttribute("href")??"")||t.removeAttribute("href"),t.target="_blank",t.rel="noopener noreferrer";/\\[([]/.test(e)&&t?.typeset(n.current)}},[e,t]),(N()).createElement("div",{ref:n,className:"dfs-answer jp-RenderedHTMLCommon"})}function tC({run:e}){let t=e.timeline.reduce((e,t)=>Math.max(e,t.ended??t.started),e.started),n=e.ended??("killed"===e.status?t:Math.max(t,Date.now()/1e3)),a=t=>`${100*t/(n-e.started||1)}%`;return(N()).createElement("ol",{className:"dfs-timeline"},e.timeline.map((t,r)=>{let l=(t.ended??n)-t.started,o=e.lanes.find(({id:e})=>e===t.agent);return(N()).createElement("li",{key:r},(N()).createElement("details",null,(N()).createElement("summary",{title:z(o?.label,t.name,t.label)},(N()).createElement(ez,{status:t.status}),(N()).createElement("span",{className:"dfs-clipped"},(N()).createElement("b",null,"model"===t.kind?"model":t.name)," ",t.label||o?.label),(N()).createElement("small",null,l<10?`${l.toFixed(1)} s`:P(l)),(N()).createElement("span",{className:"dfs-bar","data-kind":t.kind},(N()).createElement("span",{style:{marginLeft:a(t.started-e.started),width:a(l)}}))),(N()).createElement("small",null,z(o?.label??"Lead agent",t.name)),t.input&&(N()).createElement("pre",null,t.input),t.output&&(N()).createElement("pre",{className:"dfs-output"},t.output)))}))}let tS=[{value:"ipynb",label:"Notebook"},{value:"html",label:"Web page"},{value:"md",label:"Markdown"}];function tT({run:e}){let t=eS(),n=e_(),[a,r]=(0,$.useState)("ipynb"),[l,o]=(0,$.useState)(null),i={path:{run_id:e.id}},s=async e=>{o(null);let n=await W(e.POST("/runs/{run_id}/export",{params:i,body:{format:a}}));o(n),tf(n.path)&&await th(t,n.path)},c=async e=>{let{cells:n}=await W(e.POST("/runs/{run_id}/code",{params:i}));if(!n.length)throw Error("This run ran no code.");eE(await eg(t),n)},d=l?.verified?"verified by running it again.":"not verified.";return(N()).createElement(N().Fragment,null,(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,disabled:!!n.busy,onClick:()=>n.run(s,"Writing the report and checking it…")},"Export report"),(N()).createElement(X.HTMLSelect,{"aria-label":"Report format",value:a,options:[...tS],onChange:e=>r(e.target.value)}),(N()).createElement(ee,{disabled:!!n.busy,onClick:()=>n.run(c,"Collecting the code…")},"Insert code")),(N()).createElement(eP,{of:n}),l&&(N()).createElement(eF,{level:l.verified?"success":"warning"},[`Wrote \`${l.path}\`, ${d}`,...l.differences].join("\n")))}function t$({run:e}){let t=G(eS().app.serviceManager.serverSettings);return(N()).createElement(N().Fragment,null,e.files.length>0&&(N()).createElement(eH,{title:"Files"},(N()).createElement(eJ,{label:"Files"},e.files.map(n=>(N()).createElement(eU,{key:n.path,icon:X.fileIcon,title:n.name,detail:F(n.size),href:(({path:n,run_id:a})=>`${t}/${o.URLExt.encodeParts(`threads/${e.thread_id}/artifacts/${n}`)}?run_id=${a}`)(n)})))),e.sources.length>0&&(N()).createElement(eH,{title:"Sources"},(N()).createElement(eJ,{label:"Sources"},e.sources.map(({title:e,url:t,link:n})=>(N()).createElement(eU,{key:t,icon:n?X.linkIcon:X.fileIcon,title:e||t,detail:t,href:n})))))}function tN(e){let t=(_(eS().feed.list)?.runs??[]).filter(t=>!e||t.thread_id===e),n=tg((t,n)=>t.GET("/runs",{params:{query:{...n,thread_id:e}}}),e,t.map(e=>e.id).sort());return{pages:n,runs:tb([...t,...(n.data??[]).flatMap(e=>e.runs)])}}let tI=[["* * *","Every day"],["* * 1-5","Every weekday"],["* * 1","Every Monday"],["1 * *","On the 1st of each month"],["once","Once"],["cron","On a cron expression"]];function t_(){return{repeat:"* * 1",time:"09:00",at:"",cron:"0 9 * * 1",timezone:Intl.DateTimeFormat().resolvedOptions().timeZone}}function tA({repeat:e,time:t,at:n,cron:a,timezone:r}){if("once"===e)return n?{at:n,timezone:r}:null;if("cron"===e)return a.trim()?{cron:a.trim(),timezone:r}:null;let[l,o]=t.split(":").map(Number);return t?{cron:`${o} ${l} ${e}`,timezone:r}:null}function tM({timing:e}){let t=tA(eM(e,400)),{data:n,error:a}=eI(async e=>t?e.GET("/schedules/preview",{params:{query:t}}):{data:void 0},t);return a?(N()).createElement(eF,{level:"warning"},a):n&&(N()).createElement("div",{className:"dfs-preview",role:"status"},n.when,(N()).createElement("ol",{"aria-label":"Next times"},n.times.map(e=>(N()).createElement("li",{key:e},R(e,n.timezone)))))}function tD({timing:e,onChange:t}){let n=n=>({value:e[n],onChange:a=>t({...e,[n]:a})}),a=[...new Set([t_().timezone,"UTC",...Intl.supportedValuesOf("timeZone")])];return(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Repeat",options:tI,...n("repeat")}),"once"===e.repeat?(N()).createElement(el,{label:"Date and time",type:"datetime-local",required:!0,...n("at")}):"cron"===e.repeat?(N()).createElement(el,{label:"Cron expression",hint:"Minute, hour, day, month, weekday",required:!0,...n("cron")}):(N()).createElement(el,{label:"Time of day",type:"time",required:!0,...n("time")}),(N()).createElement(el,{label:"Time zone",options:a.map(e=>[e,e]),...n("timezone")}),(N()).createElement(tM,{timing:e}))}function tF({status:e,next:t,timezone:n}){return"active"===e&&t?`Next ${R(t,n)}`:eq(e)}function tP({schedule:e,action:t}){if("finished"===e.status)return null;let n={path:{schedule:e.id}};return(N()).createElement(ea,{label:`Keep ${e.name} active`,checked:"active"===e.status,onChange:e=>t.run(t=>t.POST(e?"/schedules/{schedule}/resume":"/schedules/{schedule}/pause",{params:n}))})}let tO={schedule:"","catch-up":"caught up",manual:"started by hand"};function tR({firing:e,timezone:t}){let n=eS(),a=e_(),{status:r,report:l,verified:o,run_ids:i,thread_id:s}=e;return(N()).createElement(eU,{lead:(N()).createElement(ez,{status:r}),title:R(e.due,t),detail:z(eq(r),null!==o&&(o?"verified":"not verified"),tO[e.cause],L(e.tokens,e.cost)),onOpen:i.length?()=>i.length>1&&s?n.navigation.open("thread",s):n.navigation.open("run",i[0]):void 0,actions:l&&(N()).createElement(et,{icon:X.notebookIcon,label:"Open report",onClick:()=>a.run(()=>th(n,l))})},(N()).createElement(eF,null,e.error),(N()).createElement(eF,{level:"info"},e.notes.join("\n")),(N()).createElement(eP,{of:a}))}function tL(e){let t=/^(\d+)tokens$/.exec(e);return t?D(Number(t[1]),"token"):e.replace(/(?<=\d)(?=[a-z])/," ")}function tq({schedule:e}){let t={When:z(e.when,!e.when.includes(e.timezone)&&e.timezone),Status:tF(e),Notebook:e.notebook,Files:e.files.join(", "),Model:e.model,Budget:z(...e.budget.split("+").map(tL)),Options:z(e.continuing&&"continues one thread",e.reuse_code&&"reuses its code",e.web&&"uses the web",e.network&&"code has the network"),"Sent to":e.deliver,Reports:e.reports};return(N()).createElement("dl",{className:"dfs-facts"},Object.entries(t).map(([e,t])=>t&&(N()).createElement(N().Fragment,{key:e},(N()).createElement("dt",null,e),(N()).createElement("dd",null,t))))}function tz(){let{navigation:e}=eS(),t=eT(),n=eI(e=>e.GET("/projects")),a=e_(),r=async t=>{let n=await to("New project","Create");n&&e.open("project",(await W(t.POST("/projects",{body:{name:n}}))).id)},l=(N()).createElement(et,{icon:X.addIcon,label:"New project",onClick:()=>a.run(r)});return(N()).createElement(eH,{title:"Projects",actions:l},(N()).createElement(eO,{of:n}),(N()).createElement(eP,{of:a}),(N()).createElement(eJ,{label:"Projects"},n.data?.projects.map(({id:a,name:r,folder:l,documents:o})=>(N()).createElement(eU,{key:a,icon:l?X.folderIcon:X.folderFavoriteIcon,title:r,detail:z(t&&a===n.data?.current&&"This notebook",o.length>0&&D(o.length,"document")),onOpen:()=>e.open("project",a)}))))}let tB={Ask:function(){let e=eT(),t=eI(e=>e.GET("/setup")),n=(_(eS().feed.list)?.runs??[]).filter(t=>e&&t.notebook===e).slice(0,5),a=t.data?.default===null&&!t.data.unapproved;return(N()).createElement(N().Fragment,null,t.error&&(N()).createElement(eO,{of:t}),(N()).createElement(eG,{setup:t}),a&&(N()).createElement(N().Fragment,null,(N()).createElement(eR,{title:"Set up a model"},"DeerFlow works with any OpenAI-compatible endpoint, or with a small model on this machine."),(N()).createElement(eB,{onSaved:t.reload})),(N()).createElement("div",{hidden:a},!t.data?.unapproved&&(N()).createElement(eF,{level:"warning"},t.data?.problem),(N()).createElement(tn,{setup:t.data}),n.length>0?(N()).createElement(eH,{title:"In this notebook"},(N()).createElement(e2,{runs:n})):(N()).createElement(eR,{title:"Answers you can check"},"Each question becomes a `%%deerflow` cell, so the notebook stays the record. Drop files on the box to attach them, and press Shift+Enter to send.")))},Runs:function(){let e=_(eS().feed.problem),{pages:t,runs:n}=tN(),a={Active:n.filter(eZ),Finished:n.filter(e=>!eZ(e))};return(N()).createElement(N().Fragment,null,e?(N()).createElement(eF,null,`${e} Trying again…`):!n.length&&(N()).createElement(eO,{of:t}),t.data&&!n.length&&(N()).createElement(eR,{title:"No runs yet"},"Runs from every notebook, the terminal and schedules show here, and you can stop or answer them."),Object.entries(a).map(([e,t])=>t.length>0&&(N()).createElement(eH,{key:e,title:e},(N()).createElement(e2,{runs:t}))),t.more)},Threads:function(){return(N()).createElement(N().Fragment,null,(N()).createElement(tz,null),(N()).createElement(tv,null))},Schedules:function(){let{navigation:e}=eS(),t=eI(e=>e.GET("/schedules"),eA(5e3)),n=e_(t.reload),a=t.data?.schedules,r=(N()).createElement(et,{icon:X.addIcon,label:"New schedule",onClick:()=>e.open("new-schedule")});return(N()).createElement(eH,{title:"Schedules",actions:r},(N()).createElement(eO,{of:t}),(N()).createElement(eP,{of:n}),a?.some(({status:e})=>"active"===e)&&!t.data?.scheduler_running&&(N()).createElement(eF,{level:"warning"},"No scheduler is running, so nothing will start. `deerflow-nb serve` runs one."),a?.length===0&&(N()).createElement(eR,{title:"No schedules yet"},"Use the + above to ask a question or run a notebook at set times. Each run leaves a dated report."),(N()).createElement(eJ,{label:"Schedules"},a?.map(t=>(N()).createElement(eU,{key:t.id,lead:(N()).createElement(ez,{status:t.last?.status??"not run yet"}),title:t.name,detail:z(tF(t),t.paused_because),actions:(N()).createElement(tP,{schedule:t,action:n}),onOpen:()=>e.open("schedule",t.id)}))))},Capabilities:function(){return(N()).createElement(N().Fragment,null,(N()).createElement(tp,null),(N()).createElement(tr,null),(N()).createElement(td,null),(N()).createElement(tm,null))}},tG={run:function({id:e}){let t=eS(),n=_(t.feed.list)?.runs.find(t=>t.id===e),a=eI(t=>t.GET("/runs/{run_id}",{params:{path:{run_id:e}}}),[n?.events,n?.status]),r=a.data&&{...a.data,...n},l=eX(r);eA(1e3,!!r&&eZ(r));let o=r&&tf(r.notebook)&&(N()).createElement(et,{icon:X.notebookIcon,label:`Show in ${B(r.notebook)}`,onClick:()=>l.action.run(()=>(async function(e,t,n){let a=e.notebooks.find(e=>e.context.localPath===t)??await th(e,t);if(!a)return;e.app.shell.activateById(a.id),await a.revealed;let r=a.content.widgets.findIndex(e=>e.model.id===n);r<0||(a.content.activeCellIndex=r,await a.content.scrollToItem(r).catch(()=>void 0))})(t,r.notebook,r.cell))}),i=r&&[r.answer_html,...r.outputs_html].join("");return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:"Run",actions:(N()).createElement(N().Fragment,null,o,l.button)}),(N()).createElement(eO,{of:a}),(N()).createElement(eP,{of:l.action}),r&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",{className:"dfs-asked"},(N()).createElement(eD,null,r.prompt)),(N()).createElement("small",null,(N()).createElement(ez,{status:r.status})," ",z(eq(r.status),"killed"!==r.status&&eY(r),r.model,q(r.usage))),(N()).createElement(eF,null,r.error),[...new Map(r.notes.map(e=>[e.text,e.level]))].map(([e,t])=>(N()).createElement(eF,{key:e,level:t},e)),(N()).createElement(e0,{run:r}),["completed","limit"].includes(r.status)&&!eQ(r)&&(N()).createElement(tT,{run:r})),i&&(N()).createElement(eH,{title:"Answer"},(N()).createElement(tj,{html:i})),(N()).createElement(t$,{run:r}),r.timeline.length>0&&(N()).createElement(eH,{title:"Timeline"},(N()).createElement(tC,{run:r}))))},thread:function({id:e}){let t=eS(),n=eI(t=>t.GET("/threads/{thread_id}",{params:{path:{thread_id:e}}})),a=e_(n.reload),{pages:r,runs:l}=tN(e),o=n.data;return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:"Thread",actions:o&&(N()).createElement(tw,{thread:o,action:a,onDeleted:t.navigation.back})}),(N()).createElement(eO,{of:n}),(N()).createElement(eP,{of:a}),o&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",{className:"dfs-asked"},tE(o)),(N()).createElement("small",null,z(o.archived&&"Archived",`Started ${O(o.created)}`)),o.goal&&(N()).createElement("p",null,"Goal: ",o.goal)),tf(o.notebook)&&(N()).createElement(eJ,{label:"Notebook"},(N()).createElement(eU,{icon:X.notebookIcon,title:B(o.notebook),onOpen:()=>a.run(()=>th(t,o.notebook))})),(N()).createElement(eH,{title:"Runs"},(N()).createElement(eO,{of:r}),r.data&&!l.length&&(N()).createElement(eR,null,"This thread has no runs."),(N()).createElement(e2,{runs:l}),r.more)))},project:function({id:e}){let{navigation:t}=eS(),n=eI(e=>e.GET("/projects")),a=e_(n.reload),r=n.data?.projects.find(t=>t.id===e),l={path:{project:e}},o=async e=>{let t=await to("Rename project","Rename",r?.name);t&&await e.PATCH("/projects/{project}",{params:l,body:{name:t}})},i=async e=>{let n=r?.folder?"instructions and shelf":"instructions, shelf and memory",a=`Delete the ${n} of "${r?.name}"? Its notebooks and threads stay.`;await tl("Delete project",a)&&(await e.DELETE("/projects/{project}",{params:l}),t.back())},s=r&&(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.editIcon,label:"Rename project",onClick:()=>a.run(o)}),(N()).createElement(et,{icon:X.deleteIcon,label:"Delete project",onClick:()=>a.run(i)}));return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:r?.name??"Project",actions:s}),(N()).createElement(eO,{of:n}),(N()).createElement(eP,{of:a}),n.data&&!r&&(N()).createElement(eR,null,"Open a notebook of this project to see it."),r&&(N()).createElement(N().Fragment,null,(N()).createElement(ty,{key:`saved ${r.instructions}`,project:r,reload:n.reload}),(N()).createElement(tx,{project:r,reload:n.reload}),(N()).createElement(tk,{project:r,reload:n.reload,current:n.data?.current===e}),(N()).createElement(tv,{key:`threads of ${r.members.join()}`,project:e})))},skill:function({id:e}){let t=eI(t=>t.GET("/skills/{name}",{params:{path:{name:e}}})),n=e_(t.reload),a=t.data;return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:e,actions:a&&(N()).createElement(ta,{skill:a,action:n})}),(N()).createElement(eO,{of:t}),(N()).createElement(eP,{of:n}),a&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},(N()).createElement("p",null,a.description),(N()).createElement("small",null,"Begin a question with ",(N()).createElement("code",null,"/",a.name)," to use it.")),(N()).createElement(eH,{title:"Instructions"},(N()).createElement("pre",{className:"dfs-document"},a.text)),a.files.length>1&&(N()).createElement(eH,{title:"Files"},(N()).createElement(eJ,{label:"Files"},a.files.map(e=>(N()).createElement(eU,{key:e,title:e}))))))},schedule:function({id:e}){let{navigation:t}=eS(),n={path:{schedule:e}},a=eI(e=>e.GET("/schedules/{schedule}",{params:n}),eA(2e3)),r=a.data,l=eI(e=>e.GET("/schedules/{schedule}/history",{params:n}),r?.last),o=e_(a.reload),i=async e=>{let a=`Delete "${r?.name}"? A run under way is stopped. Its reports and threads are kept.`;await tl("Delete schedule",a)&&(await e.DELETE("/schedules/{schedule}",{params:n}),t.back())},s=e=>e.POST("/schedules/{schedule}/run",{params:n}).then(l.reload),c=r&&(N()).createElement(N().Fragment,null,(N()).createElement(et,{icon:X.deleteIcon,label:"Delete schedule",onClick:()=>o.run(i)}),(N()).createElement(tP,{schedule:r,action:o}));return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:r?.name??"Schedule",actions:c}),(N()).createElement(eO,{of:a}),r&&(N()).createElement(N().Fragment,null,(N()).createElement("div",{className:"dfs-block"},r.prompt&&(N()).createElement("p",{className:"dfs-asked"},(N()).createElement(eD,null,r.prompt)),(N()).createElement(tq,{schedule:r}),(N()).createElement(eF,{level:"warning"},r.paused_because),(N()).createElement(ei,null,(N()).createElement(ee,{disabled:!!o.busy,onClick:()=>o.run(s)},"Run now")),(N()).createElement(eP,{of:o})),(N()).createElement(eH,{title:"History"},(N()).createElement(eO,{of:l}),l.data?.firings.length===0&&(N()).createElement(eR,null,"It has not run yet."),(N()).createElement(eJ,{label:"History"},l.data?.firings.map(e=>(N()).createElement(tR,{key:e.id,firing:e,timezone:r.timezone}))))))},"new-schedule":function(){let{navigation:e,notebooks:t}=eS(),n=eT(),[a,r]=(0,$.useState)({what:"prompt",name:"",prompt:"",files:"",budget:"",deliver:""}),[l,i]=(0,$.useState)({continuing:!1,reuse_code:!1,web:!1}),[s,c]=(0,$.useState)(t_),d=e_(),u=e=>({value:a[e],onChange:t=>r({...a,[e]:t})}),m=e=>({checked:l[e],onChange:t=>i({...l,[e]:t})}),p=!!n&&"notebook"===a.what,f=async r=>{let i=a.name.trim(),{schedules:c}=await W(r.GET("/schedules")),d=`There is a schedule called "${i}". If it is in this folder, it will be replaced.`;if(c.some(e=>e.name===i)&&!await tl("Same name",d,"Continue"))return;p&&await t.currentWidget?.context.save();let u=a.files.split("\n").flatMap(e=>e.trim()||[]).map(e=>o.PathExt.join(o.PathExt.dirname(n),e)),m={...p?{notebook:n}:{prompt:a.prompt,files:u,continuing:l.continuing},...tA(s),name:i,reuse_code:l.reuse_code,web:l.web||null,budget:a.budget.trim()||null,deliver:a.deliver.trim()||null},{id:f}=await W(r.POST("/schedules",{body:m}));e.back(),e.open("schedule",f)},h=[["prompt","A question"],["notebook",B(n)]];return(N()).createElement(N().Fragment,null,(N()).createElement(eW,{title:"New schedule"}),(N()).createElement(eo,{label:"New schedule",onSubmit:()=>d.run(f)},(N()).createElement(el,{label:"Name",required:!0,...u("name")}),n&&(N()).createElement(el,{label:"What to run",options:h,...u("what")}),!p&&(N()).createElement(N().Fragment,null,(N()).createElement(el,{label:"Question",rows:3,required:!0,...u("prompt")}),(N()).createElement(el,{label:"Files",rows:1,placeholder:"data/sales.csv",hint:"Optional. One a line, from the notebook's folder.",...u("files")})),(N()).createElement(tD,{timing:s,onChange:c}),(N()).createElement(el,{label:"Budget for each run",placeholder:"0.50usd, 50000tokens or 5min",...u("budget")}),(N()).createElement(el,{label:"Send to a chat",placeholder:"slack:C0123456789",hint:"Optional.",...u("deliver")}),(N()).createElement(er,{label:"Reuse the code, with no model",...m("reuse_code")}),!p&&(N()).createElement(er,{label:"Continue one thread",...m("continuing")}),(N()).createElement(er,{label:"Use the web without asking",...m("web")}),(N()).createElement(ei,null,(N()).createElement(ee,{primary:!0,type:"submit",disabled:!!d.busy},"Create"),(N()).createElement(ee,{onClick:e.back},"Cancel")),(N()).createElement(eP,{of:d})))}};function tH(){let{navigation:e,feed:t}=eS(),n=_(e.view),a=_(t.list)?.runs.some(e=>"waiting"===e.status);return(N()).createElement("div",{className:"dfs-tabs",role:"tablist","aria-label":"DeerFlow views",onKeyDown:t=>{let a=V.indexOf(n),r={ArrowLeft:a-1,ArrowRight:(a+1)%V.length,Home:0,End:-1}[t.key],l=void 0===r?void 0:V.at(r);l&&(t.preventDefault(),e.show(l),document.getElementById(`dfs-tab-${l}`)?.focus())}},V.map(t=>(N()).createElement("button",{key:t,id:`dfs-tab-${t}`,type:"button",role:"tab","aria-selected":t===n,"aria-controls":"dfs-body",tabIndex:t===n?0:-1,"data-waiting":"Runs"===t&&a,onClick:()=>e.show(t)},t)))}function tW({top:e,opened:t,children:n}){let a=_(eS().visible)&&e,r=(0,$.useRef)(null),l=(0,$.useRef)(null);return(0,$.useEffect)(()=>{t&&r.current?.querySelector("button")?.focus()},[t]),(0,$.useEffect)(()=>{e&&document.activeElement===document.body&&l.current?.focus({preventScroll:!0})},[e]),(N()).createElement("div",{ref:r,className:"dfs-page",hidden:!e,onFocusCapture:e=>{l.current=e.target}},(N()).createElement(eN.Provider,{value:a},n))}function tU(){let{navigation:e}=eS(),t=_(e.view),n=_(e.pages),a=_(e.activations);return(0,$.useEffect)(()=>{if(!a)return;let t=document.querySelector("#dfs-body .dfs-composer textarea"),n=document.getElementById(`dfs-tab-${e.view.get()}`);(t?.offsetParent?t:n)?.focus()},[a,e]),(N()).createElement(N().Fragment,null,(N()).createElement(tH,null),(N()).createElement("div",{id:"dfs-body",role:"tabpanel","aria-labelledby":`dfs-tab-${t}`},V.map(e=>(N()).createElement(tW,{key:e,top:e===t&&!n.length},(N()).createElement(tB[e]))),n.map(e=>(N()).createElement(tW,{key:`${e.kind} ${e.id}`,top:e===n.at(-1),opened:!0},(N()).createElement(tG[e.kind],{id:e.id})))))}class tK extends l.ReactWidget{host;constructor(e){super(),this.host=e,this.id="deerflow-sidebar",this.addClass("dfs"),this.node.setAttribute("role","region"),this.node.setAttribute("aria-label","DeerFlow"),this.title.icon=es,this.markTab(),e.feed.list.watch(()=>this.markTab())}markTab(){let e=this.host.feed.list.get()?.runs.filter(e=>"waiting"===e.status).length;this.title.caption=e?`DeerFlow: ${D(e,"run")} waiting for you`:"DeerFlow",this.title.className=e?"dfs-tab-waiting":""}onAfterShow(){this.host.visible.set(!0)}onAfterHide(){this.host.visible.set(!1)}onActivateRequest(){let{activations:e}=this.host.navigation;e.set(e.get()+1)}render(){return(N()).createElement(eC.Provider,{value:this.host},(N()).createElement(tU,null))}}let tJ={id:"deerflow-nb:sidebar",description:"Ask DeerFlow about a notebook, and manage its runs, threads, schedules and capabilities.",autoStart:!0,requires:[i.INotebookTracker],optional:[l.ICommandPalette,r.ILayoutRestorer,s.ILatexTypesetter],activate:function(e,t,n,a,r){if(!["","notebooks"].includes(o.PageConfig.getOption("notebookPage")))return;let[i,s]=[new I(!1),new I("")],c=new J(e.serviceManager.serverSettings,i),d={app:e,notebooks:t,typesetter:r,notebookPath:s,visible:i,feed:c,navigation:new Q},u=()=>s.set(t.currentWidget?.context.localPath??"");t.currentChanged.connect(u),t.widgetAdded.connect((e,t)=>{let n,a;t.context.pathChanged.connect(u),n=null,a=null,t.sessionContext.iopubMessage.connect(({session:e},r)=>{let l=r.parent_header;if(A.KernelMessage.isUpdateDisplayDataMsg(r))n=String(r.content.data["text/html"]).includes("df-card")?r.content:null;else if(A.KernelMessage.isCommCloseMsg(r)&&n){let[o,i]=function(e,t){for(let{model:n}of e.content.widgets)if((0,Y.isCodeCellModel)(n))for(let e=0;e<n.outputs.length;e++){let a=n.outputs.get(e).data["application/vnd.jupyter.widget-view+json"];if(a?.model_id===t)return[n,e]}return null}(t,r.content.comm_id)??[];if(!o||void 0===i)return;o.outputs.set(i,ej(n)),n=null,a=l.session===e?.kernel?.clientId?null:{request:l.msg_id??"",cell:o}}else A.KernelMessage.isDisplayDataMsg(r)&&a&&l.msg_id===a.request?a.cell.outputs.add(ej(r.content)):A.KernelMessage.isStatusMsg(r)&&"idle"===r.content.execution_state&&"execute_request"===l.msg_type&&(n=a=null)},t),t.context.ready.then(()=>{let e,n;e=new WeakSet,n=()=>{for(let n of t.content.widgets)!(n instanceof Y.CodeCell)||e.has(n)||(e.add(n),n.ready.then(()=>n.isDisposed||function(e,t){let n=null,a=()=>{if(!t.isDisposed&&!!ey(t)!=!!n){if(n){n.dispose(),n=null;return}(n=l.ReactWidget.create((N()).createElement(ee,{onClick:n=>n.detail>1||ex(e,t)},(N()).createElement(es.react,{tag:"span",elementPosition:"center",width:"14px"}),"Fix with DeerFlow"))).addClass("dfs-fix"),t.layout.addWidget(n)}};t.model.outputs.changed.connect(a,t),t.model.mimeTypeChanged.connect(a,t),a()}(t,n)))},t.model?.cells.changed.connect(()=>queueMicrotask(()=>t.isDisposed||n()),t),n()})});let m=new tK(d);e.shell.add(m,"left",{rank:450,type:"DeerFlow"}),a?.add(m,m.id),function(e,t,n){let{app:a,notebooks:r,navigation:l}=e,o=(e,t)=>{a.commands.addCommand(`deerflow:${e}`,t),n?.addItem({command:`deerflow:${e}`,category:"DeerFlow"})},i=e=>{l.show(e),t.isVisible||a.shell.activateById(t.id),t.activate()};for(let e of V)o(e.toLowerCase(),{label:ek[e],execute:()=>i(e)});o("new-schedule",{label:"New DeerFlow Schedule",execute:()=>{i("Schedules"),l.open("new-schedule")}});let s=()=>!!ey(r.activeCell);o("fix",{label:"Fix with DeerFlow",isEnabled:s,isVisible:s,execute:()=>{let{currentWidget:e,activeCell:t}=r;return e&&t&&s()&&ex(e,t)}}),a.contextMenu.addItem({command:"deerflow:fix",selector:".jp-Notebook .jp-CodeCell",rank:0}),a.commands.addKeyBinding({command:"deerflow:ask",keys:["Alt Shift D"],selector:"body"})}(d,m,n),e.restored.then(()=>i.get()||c.restart())}}}}]);