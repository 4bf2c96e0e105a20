import React from 'react';
import { McpServers } from './mcp';
import { Memory } from './memory';
import { Models } from './models';
import { Skills } from './skills';

export function CapabilitiesView() {
  return (
    <>
      <Models />
      <Skills />
      <McpServers />
      <Memory />
    </>
  );
}
