import React from 'react';
import { ProjectList } from '../projects/list';
import { ThreadList } from './list';

export function ThreadsView() {
  return (
    <>
      <ProjectList />
      <ThreadList />
    </>
  );
}
